// Sizes, broadcasting and type promotion. These throw Refusal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tracecost/cost/op.h"

namespace tracecost::cost {

using Dims = std::vector<int64_t>;

// Refuses a negative or overflowing size, and a rank above kMaxRank.
void CheckDims(const Dims& dims);

int64_t Elements(const Tensor& tensor);
// The elements in memory: fewer if the tensor is expanded or overlaps itself.
int64_t StoredElements(const Tensor& tensor);
double StoredBytes(const Tensor& tensor);

// A negative axis counts from the end.
size_t Axis(const Tensor& tensor, int64_t axis);
int64_t Dim(const Tensor& tensor, int64_t axis);
// The product of the dimensions from `begin` up to `end`.
int64_t ElementsIn(const Dims& dims, size_t begin, size_t end);
// The elements of one index along `axis`.
int64_t SliceElements(const Tensor& tensor, int64_t axis);

Dims Broadcast(const Dims& a, const Dims& b);

bool IsFloating(DType dtype);
// PyTorch's rule: a 0-dim operand decides only if it is of a higher kind than all others.
DType ResultType(std::span<const Tensor* const> operands);
// What an op that computes in floating point makes of `dtype`.
DType FloatingType(DType dtype);
// From the number that PyTorch's ScalarType has.
DType DTypeOfCode(int64_t code);

}  // namespace tracecost::cost
