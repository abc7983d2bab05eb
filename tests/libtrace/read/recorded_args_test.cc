#include "tracecost/trace/recorded_args.h"

#include <doctest/doctest.h>

namespace tracecost::trace {
namespace {

using Sizes = std::vector<int64_t>;

TEST_CASE("inputs are read across their parallel arrays") {
  const RecordedArgs args = DecodeArgs(R"({
      "Input type": ["float", "TensorList", "Scalar"], "Concrete Inputs": ["", "", "2."],
      "Input Dims": [[7, 11], [[2], [3, 5]], []], "Input Strides": [[1, 7], [[1], [5]], []]})");
  REQUIRE(args.inputs.size() == 3);
  CHECK(args.inputs[0].shape.dims == Sizes{7, 11});
  CHECK(args.inputs[0].shape.strides == Sizes{1, 7});
  CHECK(args.inputs[1].shapes.at(1).dims == Sizes{3, 5});
  CHECK(args.inputs[1].shapes.at(1).strides.empty());
  CHECK(args.inputs[2].value == "2.");
  CHECK(args.input_dims_json == "[[7,11],[[2],[3,5]],[]]");
}

TEST_CASE("a size that is no whole number is never taken for one") {
  CHECK(DecodeArgs(R"({"Input Dims": [["8", 1e3, 1.5, null, 1e30]]})").inputs.at(0).shape.dims ==
        Sizes{8, 1000, -1, -1, -1});
}

TEST_CASE("a shortened list of ranks is no list") {
  const auto ranks_of = [](const std::string& list) {
    return DecodeArgs(R"({"Collective name": "allreduce", "Process Group Ranks": ")" + list + "\"}")
        .collective->group_ranks;
  };
  CHECK(ranks_of("[0, 8]") == std::vector{0, 8});
  CHECK(ranks_of("[0, 1, ..., 63]").empty());
}

}  // namespace
}  // namespace tracecost::trace
