// The stages of the calibrated model, for code that fits it. Price puts them together.
#pragma once

#include <span>

#include "tracecost/cost/estimate.h"
#include "tracecost/cost/fit.h"

namespace tracecost::cost {

// Nothing for work that needs no kernel.
std::optional<Family> FamilyOf(const Work& work, const Device& device, const PriceOptions& options);

// The rest take only work that has a family, and that Price has an estimate for.

// The time by the physical model alone. `constants` are in the order of ConstantsOf.
double PhysicalMicros(const Work& work, const Device& device, const PriceOptions& options,
                      std::span<const double> constants);

Features FeaturesOf(const Work& work, const Device& device, const PriceOptions& options);

}  // namespace tracecost::cost
