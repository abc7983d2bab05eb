// The work of bare shapes, which the op formulas build on. These throw Refusal.
#pragma once

#include <cstdint>
#include <vector>

#include "tracecost/cost/work.h"

namespace tracecost::cost {

// What a product of `dtype` operands is written as, unless the op says otherwise.
DType ProductType(DType dtype);

Work GemmWork(const GemmShape& shape, DType dtype);
Work AttentionWork(const AttentionShape& shape, DType dtype);
Work CollectiveWork(const CollectiveShape& shape);

// Has work whose FLOPs are known, but not their shape, priced as a well-shaped GEMM of as many.
void ShapeAsProduct(Work& work);

// The spatial size of the output.
std::vector<int64_t> ConvOutput(const ConvGeometry& geometry);
// With `output` as given, which a backward op records.
Work ConvWork(const ConvGeometry& geometry, const std::vector<int64_t>& output, DType dtype);

}  // namespace tracecost::cost
