#include <fmt/format.h>

#include "tools/findings/describe.h"
#include "tools/findings/kinds.h"
#include "tools/findings/name_matcher.h"
#include "tools/findings/slow_streams.h"
#include "tools/output/units.h"

namespace tracecost::findings {

Finding FindSlowTriton(Ledger& ledger) {
  // Templates and users' own kernels may be limited by arithmetic that the trace does not record.
  NameMatcher streams(ledger.trace().strings, "^triton_((poi|red|per|for|spl|unk)_|_|$)");
  Tally tally =
      ShortenSlowStreams(ledger, [&](RowId call) { return streams(NameIdOf(ledger, call)); });
  return tally.Complete(
      {.kind = "slow_triton",
       .title = "Triton kernels far below bandwidth",
       .message = fmt::format("{} took {}, at least twice what their memory traffic needs.",
                              Plural(tally.total().count, "Triton kernel call"),
                              FormatNanos(tally.total().measured_ns)),
       .remedy = "Read the code (`--by source`) for strided loads, atomics and reductions over "
                 "few rows, and try `TORCHINDUCTOR_COORDINATE_DESCENT_TUNING=1`."},
      [&](const Case& one) {
        const Analysis& analysis = ledger.analysis();
        const RowId source = analysis.calls[one.example].source;
        const std::string line = source == kNoRow ? "" : analysis.sources.sources[source].user_line;
        return fmt::format("{}, {}{}{}", NameOf(ledger, one.example), DescribeRate(ledger, one),
                           line.empty() ? "" : ", from ", line);
      });
}

}  // namespace tracecost::findings
