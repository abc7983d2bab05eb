#pragma once

#include <vector>

#include "tools/analysis/analysis.h"
#include "tools/calibration/sample.h"

namespace tracecost {

// One sample for each distinct op and inputs, from the calls that can have run a well-tuned kernel:
// no strided pointwise ops, no copies through pageable memory, no work that is only a bound.
std::vector<Sample> SamplesOf(const Analysis& analysis);

}  // namespace tracecost
