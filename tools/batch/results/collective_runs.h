#pragma once

#include "tools/analysis/analysis.h"
#include "tools/batch/results/trace_result.h"
#include "tools/report/steps.h"

namespace tracecost::batch {

// Fills the result's `groups`, `types`, `runs` and `host_work`.
void AddCollectiveRuns(const Analysis& analysis, const Steps& steps, TraceResult& result);

}  // namespace tracecost::batch
