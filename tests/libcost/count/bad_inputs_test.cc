#include <cmath>
#include <limits>
#include <random>

#include "op_builders.h"

namespace tracecost::cost {
namespace {

Argument RandomArgument(std::mt19937& random, size_t rank) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  static constexpr int64_t kSizes[] = {2,    2, 2, 2, 2, 2, 2, 2, 1, 1, 0, 3, -1, int64_t{1} << 31,
                                       kHuge};
  const auto size = [&] { return kSizes[random() % std::size(kSizes)]; };
  Tensor tensor = {std::vector<int64_t>(random() % 4 == 0 ? random() % 6 : rank),
                   static_cast<DType>(random() % 17)};
  for (int64_t& dim : tensor.dims) dim = random() % 4 == 0 ? size() : 2;
  if (random() % 4 == 0) tensor.strides.assign(tensor.dims.size(), size());
  switch (random() % 10) {
    case 0:
      return None();
    case 1:
    case 2:
      return Number(random() % 20 == 0 ? NAN : static_cast<double>(size()));
    case 3:
    case 4:
      return Numbers({static_cast<double>(size()), static_cast<double>(size())});
    case 5:
      return Argument::List({tensor, tensor});
    default:
      return Argument::Of(tensor);
  }
}

}  // namespace

TEST_CASE("impossible inputs give a reason") {
  constexpr int64_t kHuge = int64_t{1} << 40;
  CHECK(ReasonOf("aten::relu", {Bf16({-1, 7})}) == "a size is negative");
  CHECK(ReasonOf("aten::relu", {Bf16({kHuge, kHuge})}) == "the sizes overflow 64 bits");
  CHECK(ReasonOf("aten::mm", {Bf16({kHuge, 1}), Bf16({1, kHuge})}) == "the sizes overflow 64 bits");
  CHECK(ReasonOf("aten::relu", {Of(DType::kUnknown, {7})}) == "a tensor's dtype is not known");
  CHECK(ReasonOf("aten::relu", {Bf16(std::vector<int64_t>(65, 1))}) ==
        "a tensor has more than 64 dimensions");
  CHECK(ReasonOf("aten::mm", {Bf16({7, 11}), Bf16({13, 5})}) ==
        "the inner dimensions of the matrices differ");
  CHECK(ReasonOf("aten::mm", {}) == "its inputs were not recorded");
  CHECK(ReasonOf("my::op", {Bf16({7})}) == "the op has no formula");
  CHECK(CountMemcpy(-1).reason == "a size is negative");
}

TEST_CASE("every formula answers random inputs with sound work or a reason") {
  std::mt19937 random(7);
  std::vector<std::string> names = BuiltInOps();
  names.insert(names.end(), {"triton_poi_0", "triton_red_0", "triton_tem_flex_attention"});
  for (const std::string& name : names) {
    for (int round = 0; round < 40; ++round) {
      Op op = {.name = name, .group_size = static_cast<int>(random() % 3)};
      const size_t rank = 1 + random() % 4;
      for (size_t count = random() % 14; count > 0; --count) {
        op.inputs.push_back(RandomArgument(random, rank));
      }
      const Answer<Work> work = CountWork(op);
      const bool sound =
          work ? std::isfinite(work->bytes) && work->bytes >= 0 && work->flops.value_or(0) >= 0
               : !work.reason.empty();
      CHECK_MESSAGE(sound, name);
    }
  }
}

}  // namespace tracecost::cost
