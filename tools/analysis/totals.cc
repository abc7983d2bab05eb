#include "tools/analysis/totals.h"

namespace tracecost {

void Totals::Add(const Analysis& analysis, const Call& call) {
  const auto add = [](std::optional<double>& sum, std::optional<double> term) {
    if (term) sum = sum.value_or(0) + *term;
  };
  const CallCost cost = analysis.CostOf(call);
  ++calls;
  gpu_ns += call.measured_ns;
  if (call.op != kNoRow) attributed_ns += call.measured_ns;
  if (cost.estimate_us) covered_ns += call.measured_ns;
  add(estimate_us, cost.estimate_us);
  add(bound_us, cost.bound_us);
  add(flops, cost.flops);
  add(bytes, cost.bytes);
}

Totals TotalsOf(const Analysis& analysis) {
  Totals totals;
  for (const Call& call : analysis.calls) totals.Add(analysis, call);
  return totals;
}

}  // namespace tracecost
