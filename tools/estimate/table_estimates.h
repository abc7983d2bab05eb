#pragma once

#include <string>

#include "tools/estimate/question.h"

namespace tracecost {

// Prints a measurement table back, with `estimate_us` and `bound_us` added.
void PrintTableEstimates(const std::string& path, const EstimateFlags& flags);

}  // namespace tracecost
