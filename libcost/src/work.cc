#include "tracecost/cost/work.h"

#include <array>

namespace tracecost::cost {

std::string_view NameOf(Category category) {
  static constexpr std::array<std::string_view, 20> kNames = {
      "gemm",      "attention", "conv",   "collective", "pointwise", "reduction", "norm",
      "softmax",   "pooling",   "loss",   "embedding",  "indexing",  "sort",      "copy",
      "optimizer", "triton",    "memcpy", "memset",     "view",      "other"};
  return kNames.at(static_cast<size_t>(category));
}

std::string_view NameOf(Collective collective) {
  static constexpr std::array<std::string_view, 7> kNames = {
      "all_reduce", "all_gather", "reduce_scatter", "all_to_all",
      "broadcast",  "reduce",     "send_recv"};
  return kNames.at(static_cast<size_t>(collective));
}

}  // namespace tracecost::cost
