#pragma once

#include "tools/output/table.h"
#include "tools/report/selection.h"

namespace tracecost {

// When the host entered and left each module's forward and backward pass, in order. A backward pass
// lasts from the first to the last backward op whose forward op the module ran. `depth` is the
// deepest level listed, or 0 for all.
Table ModuleOrder(const trace::Trace& trace, const Selection& selection, int depth);

}  // namespace tracecost
