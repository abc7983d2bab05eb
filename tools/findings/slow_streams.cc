#include "tools/findings/slow_streams.h"

#include <fmt/format.h>

#include "tools/findings/describe.h"
#include "tools/output/units.h"

namespace tracecost::findings {
namespace {

constexpr double kLeastSlowdown = 2;
// Shorter kernels are mostly launch latency, and their bandwidth says nothing.
constexpr int64_t kShortestNs = 8000;

}  // namespace

Tally ShortenSlowStreams(Ledger& ledger, const std::function<bool(RowId call)>& is_candidate) {
  Tally tally;
  for (const RowId call : ledger.calls()) {
    const int64_t left_ns = ledger.LeftNs(call);
    const std::optional<double> estimate_ns = ledger.EstimateNs(call);
    if (!estimate_ns || left_ns < kShortestNs || left_ns < kLeastSlowdown * *estimate_ns) continue;
    if (ShapeOf<cost::StreamShape>(ledger.CostingOf(call)) == nullptr || !is_candidate(call)) {
      continue;
    }
    tally.Add(KeyOf(ledger, call), call, ledger.Shorten(call, *estimate_ns), left_ns);
  }
  return tally;
}

std::string DescribeRate(const Ledger& ledger, const Case& one) {
  const CallCost cost = ledger.analysis().CostOf(ledger.analysis().calls[one.example]);
  const double bytes_per_second = 1e9 * cost.bytes.value_or(0) * one.count / one.measured_ns;
  return fmt::format("{} at {}/s (estimate {})", CallsOf(one), FormatBytes(bytes_per_second),
                     FormatMicros(cost.estimate_us.value_or(0)));
}

}  // namespace tracecost::findings
