#pragma once

#include "tools/analysis/costing/ledger.h"

namespace tracecost {

// The calls of a trace without a GPU: the outermost ops that have a formula, so that each op's
// work counts once. What lies inside them is how the CPU did it.
void MakeHostCalls(Analysis& analysis, Ledger& ledger);

}  // namespace tracecost
