#pragma once

#include "tools/analysis/analysis.h"

namespace tracecost {

// Gives kernels that a graph replayed, or that were launched before the recording began, the op,
// shapes and cost of another run of the same kernels: in `shapes_from` (analysed for the same
// device), else in the trace itself. It sets Call::inferred_op, and leaves Call::op alone. The
// kernels of one inferred op become one call, so calls are renumbered. `options` are those of
// the analysis.
void InferOps(Analysis& analysis, const Analysis* shapes_from = nullptr,
              const AnalysisOptions& options = {});

}  // namespace tracecost
