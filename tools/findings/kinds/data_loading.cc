#include "tools/findings/kinds.h"
#include "tools/findings/stalls.h"

namespace tracecost::findings {

Finding FindDataLoading(Ledger& ledger) {
  return FindStalls(ledger, HostEvents::kOpsAndAnnotations, R"(^enumerate\(Data(Loader|Pipe)\))",
                    "waited for the next batch",
                    {.kind = "data_loading",
                     .title = "GPU waiting for data",
                     .remedy = "Raise the DataLoader's `num_workers` and `prefetch_factor`, set "
                               "`persistent_workers=True`, or move decoding off the CPU."});
}

}  // namespace tracecost::findings
