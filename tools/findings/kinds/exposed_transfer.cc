#include <fmt/format.h>

#include "tools/findings/describe.h"
#include "tools/findings/kinds.h"
#include "tools/findings/name_matcher.h"
#include "tools/output/units.h"

namespace tracecost::findings {

Finding FindExposedTransfers(Ledger& ledger) {
  NameMatcher leaves_device(ledger.trace().strings, "HtoD|DtoH|PtoP|HostToDevice|DeviceToHost");
  Tally tally;
  for (const RowId call : ledger.calls()) {
    const trace::GpuEvent& event = ledger.LongestEventOf(call);
    if (event.kind != trace::GpuKind::kMemcpy || !leaves_device(event.name)) continue;
    const int64_t rest_ns = ledger.analysis().calls[call].measured_ns - event.duration_ns();
    tally.Add(Mix(0, event.name), call, ledger.Shorten(call, static_cast<double>(rest_ns)),
              event.duration_ns());
  }
  return tally.Complete(
      {.kind = "exposed_transfer",
       .title = "Exposed transfers",
       .message = fmt::format("No kernel ran during {} of {} to or from the GPU.",
                              FormatNanos(tally.total().saving_ns),
                              Plural(tally.total().count, "transfer")),
       .remedy = "Copy the next batch on a side stream, from pinned memory, while this one "
                 "computes. Send narrow types and widen them on the GPU."},
      [&](const Case& one) {
        return fmt::format("{}, {}", ledger.trace()[ledger.LongestEventOf(one.example).name],
                           CallsOf(one));
      });
}

}  // namespace tracecost::findings
