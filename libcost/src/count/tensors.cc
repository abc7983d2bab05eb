#include "count/tensors.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "count/refusal.h"

namespace tracecost::cost {
namespace {

enum class NumberKind : uint8_t { kBool, kInteger, kReal, kComplex };

NumberKind KindOf(DType dtype) {
  if (dtype >= DType::kComplex32) return NumberKind::kComplex;
  if (IsFloating(dtype)) return NumberKind::kReal;
  return dtype == DType::kBool ? NumberKind::kBool : NumberKind::kInteger;
}

// DType lists its members from narrow to wide; two pairs have no member that holds both.
DType Promote(DType a, DType b) {
  const DType low = std::min(a, b);
  const DType high = std::max(a, b);
  if (low == DType::kFloat16 && high == DType::kBFloat16) return DType::kFloat32;
  if (low == DType::kUInt8 && high == DType::kInt8) return DType::kInt16;
  return high;
}

}  // namespace

void CheckDims(const Dims& dims) {
  Require(dims.size() <= kMaxRank, "a tensor has more than 64 dimensions");
  Product(dims);
}

int64_t Elements(const Tensor& tensor) { return Product(tensor.dims); }

int64_t StoredElements(const Tensor& tensor) {
  const int64_t all = Elements(tensor);
  if (all == 0 || tensor.strides.size() != tensor.dims.size()) return all;
  int64_t distinct = 1;
  double extent = 1;
  for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
    if (tensor.strides[axis] != 0) distinct *= tensor.dims[axis];
    extent += (tensor.dims[axis] - 1.0) * std::abs(static_cast<double>(tensor.strides[axis]));
  }
  return extent < static_cast<double>(distinct) ? static_cast<int64_t>(extent) : distinct;
}

double StoredBytes(const Tensor& tensor) {
  const int64_t elements = StoredElements(tensor);
  return elements == 0 ? 0 : Product({elements, static_cast<int64_t>(ElementBytes(tensor.dtype))});
}

size_t Axis(const Tensor& tensor, int64_t axis) {
  const auto rank = static_cast<int64_t>(std::max<size_t>(1, tensor.dims.size()));
  Require(axis >= -rank && axis < rank, "a tensor has too few dimensions");
  return axis < 0 ? axis + rank : axis;
}

int64_t Dim(const Tensor& tensor, int64_t axis) {
  const size_t index = Axis(tensor, axis);
  return tensor.dims.empty() ? 1 : tensor.dims[index];
}

int64_t ElementsIn(const Dims& dims, size_t begin, size_t end) {
  Require(begin <= end && end <= dims.size(), "a tensor has too few dimensions");
  return Product(std::span(dims).subspan(begin, end - begin));
}

int64_t SliceElements(const Tensor& tensor, int64_t axis) {
  const int64_t length = Dim(tensor, axis);
  return length == 0 ? 0 : Elements(tensor) / length;
}

Dims Broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  const size_t offset = result.size() - shorter.size();
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = result[offset + axis];
    Require(size == shorter[axis] || size == 1 || shorter[axis] == 1, "the shapes don't broadcast");
    if (size == 1) size = shorter[axis];
  }
  return result;
}

bool IsFloating(DType dtype) { return dtype >= DType::kFloat4x2; }

DType ResultType(std::span<const Tensor* const> operands) {
  DType dimensioned = DType::kUnknown;
  DType zero_dim = DType::kUnknown;
  for (const Tensor* operand : operands) {
    ElementBytes(operand->dtype);
    DType& type = operand->dims.empty() ? zero_dim : dimensioned;
    type = Promote(type, operand->dtype);
  }
  if (dimensioned == DType::kUnknown) return zero_dim;
  if (zero_dim == DType::kUnknown || KindOf(zero_dim) <= KindOf(dimensioned)) return dimensioned;
  // A Python number is recorded in its widest type, and acts as the default one.
  if (zero_dim == DType::kFloat64) return DType::kFloat32;
  return zero_dim == DType::kComplex128 ? DType::kComplex64 : zero_dim;
}

DType FloatingType(DType dtype) {
  return IsFloating(dtype) || dtype == DType::kUnknown ? dtype : DType::kFloat32;
}

DType DTypeOfCode(int64_t code) {
  using enum DType;
  static constexpr std::array kByCode = {
      kUInt8,     kInt8,      kInt16,      kInt32, kInt64, kFloat16, kFloat32, kFloat64,
      kComplex32, kComplex64, kComplex128, kBool,  kInt8,  kUInt8,   kInt32,   kBFloat16,
      kUInt8,     kUInt8,     kUInt8,      kUInt8, kUInt8, kUInt8,   kInt16,   kFloat8,
      kFloat8,    kFloat8,    kFloat8,     kInt16, kInt32, kInt64};
  constexpr int64_t kScaleCode = 44;  // Integers narrower than a byte lie before it.
  constexpr int64_t kFloat4Code = 45;
  if (code < 0 || code > kFloat4Code) return kUnknown;
  if (code < std::ssize(kByCode)) return kByCode[code];
  if (code < kScaleCode) return kUInt8;
  return code == kScaleCode ? kFloat8 : kFloat4x2;
}

}  // namespace tracecost::cost
