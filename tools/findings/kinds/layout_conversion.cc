#include <fmt/format.h>

#include "tools/findings/describe.h"
#include "tools/findings/kinds.h"
#include "tools/findings/name_matcher.h"
#include "tools/output/units.h"

namespace tracecost::findings {

Finding FindLayoutConversions(Ledger& ledger) {
  NameMatcher converts(ledger.trace().strings,
                       "nchwToNhwc|nhwcToNchw|^batched_transpose_|^transpose_(NCHW|CNHW)");
  Tally tally;
  for (const RowId call : ledger.calls()) {
    int64_t converting_ns = 0;
    for (const RowId row : ledger.analysis().EventsOf(ledger.analysis().calls[call])) {
      const trace::GpuEvent& event = ledger.trace().gpu_events[row];
      if (converts(event.name)) converting_ns += event.duration_ns();
    }
    if (converting_ns == 0) continue;
    const int64_t measured_ns = ledger.analysis().calls[call].measured_ns;
    tally.Add(Mix(0, NameIdOf(ledger, call)), call,
              ledger.Shorten(call, static_cast<double>(measured_ns - converting_ns)), measured_ns);
  }
  return tally.Complete({.kind = "layout_conversion",
                         .title = "Convolutions that convert their layout",
                         .message = fmt::format("{} spent {} moving tensors between NCHW and NHWC.",
                                                Plural(tally.total().count, "call"),
                                                FormatNanos(tally.total().saving_ns)),
                         .remedy = "Convert the model and its inputs once, with "
                                   "`.to(memory_format=torch.channels_last)`."},
                        [&](const Case& one) {
                          return fmt::format("{}, {}", NameOf(ledger, one.example), CallsOf(one));
                        });
}

}  // namespace tracecost::findings
