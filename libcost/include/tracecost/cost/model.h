// The stages of the calibrated model, for code that fits it. Price puts them together.
#pragma once

#include <span>

#include "tracecost/cost/estimate.h"
#include "tracecost/cost/fit.h"

namespace tracecost::cost {

// Each takes only work that Price gives an estimate with a family for.

// The time by the physical model alone. `constants` are in the order of ConstantsOf.
double PhysicalMicros(const Work& work, const Device& device, const PriceOptions& options,
                      std::span<const double> constants);

Features FeaturesOf(const Work& work, const Device& device, const PriceOptions& options);

}  // namespace tracecost::cost
