#pragma once

#include "price/physical_model.h"

namespace tracecost::cost {

// Why the data sheet can't price this work; empty if it can.
std::string MissingRate(const Problem& problem);

// The data sheet's time, as both the estimate and the bound.
Estimate BoundOf(const Problem& problem);

// max(flops / (0.75 x peak), bytes / bandwidth) with tensors rounded up to 512 bytes; a plain ring
// for collectives.
Estimate RooflineOf(const Problem& problem);

}  // namespace tracecost::cost
