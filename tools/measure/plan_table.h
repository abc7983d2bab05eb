#pragma once

#include <string>
#include <vector>

#include "tools/measure/plan.h"
#include "tools/output/table.h"

namespace tracecost::measure {

// With the outcomes and verdicts, if the plan is replayed.
Table PlanTable(const Plan& plan);

// Sentences that sum up a replayed plan.
std::vector<std::string> SummarizeReplay(const Plan& plan);

}  // namespace tracecost::measure
