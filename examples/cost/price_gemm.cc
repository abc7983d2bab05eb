// Prints what a bf16 matrix product should take on an H100.
#include <tracecost/cost/count.h>
#include <tracecost/cost/estimate.h>

#include <iostream>

namespace cost = tracecost::cost;

int main() {
  const cost::Argument matrix{.kind = cost::Argument::Kind::kTensor,
                              .tensors = {{.dims = {4096, 4096}, .dtype = cost::DType::kBFloat16}}};
  const auto work = cost::CountWork({.name = "aten::mm", .inputs = {matrix, matrix}});
  if (!work) {
    std::cerr << work.reason << '\n';
    return 1;
  }
  const auto estimate = cost::Price(*work, *cost::FindDevice("h100-sxm"));
  if (!estimate) {
    std::cerr << estimate.reason << '\n';
    return 1;
  }
  std::cout << work->flops.value_or(0) << " FLOPs in " << estimate->estimate_us << " us\n";
}
