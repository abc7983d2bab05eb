#include <fmt/format.h>

#include <algorithm>

#include "tools/findings/describe.h"
#include "tools/findings/kinds.h"
#include "tools/output/kernel_name.h"
#include "tools/output/units.h"

namespace tracecost::findings {
namespace {

struct Budget {
  int64_t communication_ns = 0;
  int64_t exposed_ns = 0;
  int64_t compute_ns = 0;
  int64_t beside_compute_ns = 0;
  double excess_ns = 0;  // Of the exposed time.

  // Communication can hide only behind compute that has none beside it yet. Beyond that, only its
  // excess can go.
  double WinnableShare() const {
    const double free_ns = static_cast<double>(compute_ns - beside_compute_ns);
    return exposed_ns > 0 ? std::min(1.0, (free_ns + excess_ns) / exposed_ns) : 0;
  }
};

Budget BudgetOf(const Ledger& ledger) {
  Budget budget;
  for (const RowId call : ledger.calls()) {
    const trace::GpuEvent& event = ledger.LongestEventOf(call);
    const int64_t exposed_ns = ledger.ExposedNs(call);
    if (event.is_communication) {
      const int64_t measured_ns = ledger.LeftNs(call);
      const double excess_ns = measured_ns - ledger.EstimateNs(call).value_or(measured_ns);
      budget.communication_ns += measured_ns;
      budget.exposed_ns += exposed_ns;
      budget.excess_ns += std::clamp<double>(excess_ns, 0, exposed_ns);
    } else if (event.kind != trace::GpuKind::kMemcpy) {
      budget.compute_ns += exposed_ns;
      budget.beside_compute_ns +=
          std::min(exposed_ns, ledger.communication().OverlapNs(event.start_ns, event.end_ns));
    }
  }
  return budget;
}

std::string DescribeCollective(const Ledger& ledger, const Case& one) {
  const auto* shape = ShapeOf<cost::CollectiveShape>(ledger.CostingOf(one.example));
  std::string text = shape != nullptr
                         ? fmt::format("{} of {} over {}", cost::NameOf(shape->kind),
                                       FormatBytes(shape->bytes), Plural(shape->ranks, "rank"))
                         : ShortKernelName(ledger.trace()[ledger.LongestEventOf(one.example).name]);
  text += ", " + CallsOf(one);
  if (const auto estimate_ns = ledger.EstimateNs(one.example)) {
    text += fmt::format(" (the transfer needs {})", FormatMicros(*estimate_ns / 1000));
  }
  return text;
}

}  // namespace

Finding FindExposedCommunication(Ledger& ledger) {
  const Budget budget = BudgetOf(ledger);
  const double kept_share = 1 - budget.WinnableShare();
  Tally tally;
  for (const RowId call : ledger.calls()) {
    if (!ledger.LongestEventOf(call).is_communication) continue;
    const int64_t measured_ns = ledger.LeftNs(call);
    tally.Add(KeyOf(ledger, call), call, ledger.Shorten(call, kept_share * measured_ns),
              measured_ns);
  }
  return tally.Complete(
      {.kind = "exposed_communication",
       .title = "Exposed communication",
       .message = fmt::format("Of {} in communication kernels, {} had no compute beside it.",
                              FormatNanos(budget.communication_ns), FormatNanos(budget.exposed_ns)),
       .remedy = "Overlap it with compute (`async_op=True`, DDP buckets, FSDP prefetch), or send "
                 "fewer bytes. A call far above its transfer time is waiting for a late rank, "
                 "which `tracecost batch` finds."},
      [&](const Case& one) { return DescribeCollective(ledger, one); });
}

}  // namespace tracecost::findings
