#pragma once

#include <vector>

#include "tracecost/cost/fit.h"

namespace tracecost::cost {

// What `tracecost calibrate` fitted to the public measurements and traces.
std::vector<Fit> BuiltInFits();

}  // namespace tracecost::cost
