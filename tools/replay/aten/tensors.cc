#include "tools/replay/aten/tensors.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randint.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "tools/replay/core/op_names.h"

namespace tracecost::replay {
namespace {

// Drawing is slow on a CPU, so longer tensors repeat. A prime keeps their rows from being equal.
constexpr int64_t kMostDrawn = 1'048'573;
constexpr int64_t kGroupAlignment = 16;
constexpr int kE8M0One = 127;

at::Tensor Draw(int64_t count, const c10::TensorOptions& options, const Contents& contents) {
  const c10::ScalarType type = options.dtype().toScalarType();
  const auto as_bytes = options.dtype(at::kByte);
  if (type == static_cast<c10::ScalarType>(ElementType::kFloat8E8M0)) {
    return at::full({count}, kE8M0One, as_bytes).view(type);
  }
  if (type == static_cast<c10::ScalarType>(ElementType::kFloat4x2)) {
    return at::randint(0, 256, {count}, as_bytes).view(type);
  }
  const auto as_longs = options.dtype(at::kLong);
  if (contents.kind == Contents::Kind::kConstant) {
    return at::full({count}, contents.limit, as_longs).to(type);
  }
  if (type == at::kBool) return at::randint(0, 2, {count}, options);
  if (c10::isIntegralType(type, false)) return at::randint(1, 100, {count}, as_longs).to(type);
  const at::Tensor values = at::empty({count}, options.dtype(at::kFloat));
  return (contents.kind == Contents::Kind::kPositive ? values.uniform_(0.05, 0.95)
                                                     : values.normal_())
      .to(type);
}

at::Tensor Repeat(const at::Tensor& drawn, int64_t count) {
  const int64_t period = drawn.numel();
  if (period == count) return drawn;
  at::Tensor flat = at::empty({count}, drawn.options());
  // As bytes, since the narrowest floats have few kernels.
  const at::Tensor source = drawn.view(at::kByte);
  const at::Tensor bytes = flat.view(at::kByte);
  const int64_t whole = count / period * source.numel();
  const int64_t rest = bytes.numel() - whole;
  bytes.narrow(0, 0, whole).view({-1, source.numel()}).copy_(source);
  bytes.narrow(0, whole, rest).copy_(source.narrow(0, 0, rest));
  return flat;
}

// (first + i) * limit / steps, rounded down, for i from 0.
at::Tensor Rising(int64_t count, int64_t first, int64_t limit, int64_t steps,
                  const c10::TensorOptions& longs) {
  return at::arange(first, first + count, longs)
      .mul_(limit)
      .div_(std::max<int64_t>(steps, 1), "floor");
}

std::string Gigabytes(double bytes) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3g GB", bytes / 1e9);
  return text.data();
}

}  // namespace

c10::ScalarType ToScalarType(ElementType type) {
  const auto code = static_cast<int>(type);
  const auto scalar_type = static_cast<c10::ScalarType>(code);
  if (code < 0 || code >= static_cast<int>(c10::ScalarType::Undefined)) {
    throw Declined("unknown type: this PyTorch has none with that code");
  }
  if (c10::isQIntType(scalar_type)) throw Declined("not recorded: the scale of a quantised tensor");
  return scalar_type;
}

int64_t SpanOf(const Shape& shape) {
  if (!shape.strides.empty() && shape.strides.size() != shape.dims.size()) {
    throw Declined("bad shape: its recorded strides don't match its sizes");
  }
  const auto is_negative = [](int64_t value) { return value < 0; };
  if (std::ranges::any_of(shape.dims, is_negative) ||
      std::ranges::any_of(shape.strides, is_negative)) {
    throw Declined("bad shape: it has a negative size or stride");
  }
  if (std::ranges::count(shape.dims, 0) > 0) return 0;
  int64_t span = 1;
  for (size_t axis = 0; axis < shape.dims.size(); ++axis) {
    const int64_t stride = shape.strides.empty() ? span : shape.strides[axis];
    int64_t reach = 0;
    if (__builtin_mul_overflow(shape.dims[axis] - 1, stride, &reach) ||
        __builtin_add_overflow(span, reach, &span)) {
      throw Declined("too large for memory: its size overflows");
    }
  }
  return span;
}

void CheckMemory(double bytes, const Target& target) {
  const auto available = static_cast<double>(target.memory_bytes);
  if (bytes <= available) return;
  throw Declined("too large for memory: it needs " + Gigabytes(bytes) + ", of " +
                 Gigabytes(available));
}

at::Tensor MakeFlat(int64_t count, const c10::TensorOptions& options, const Contents& contents) {
  if (count == 0) return at::empty({0}, options);
  const auto longs = options.dtype(at::kLong);
  const int64_t limit = contents.limit;
  switch (contents.kind) {
    case Contents::Kind::kBelow:
      return at::randint(0, std::max<int64_t>(limit, 1), {count}, longs).to(options);
    case Contents::Kind::kRamp:
      return Rising(count, 0, limit, count, longs).to(options);
    case Contents::Kind::kFenceposts:
      return Rising(count, 0, limit, count - 1, longs).to(options);
    case Contents::Kind::kGroupEnds: {
      const int64_t blocks = (limit + kGroupAlignment - 1) / kGroupAlignment;
      return Rising(count, 1, blocks, count, longs)
          .mul_(kGroupAlignment)
          .clamp_max_(limit)
          .to(options);
    }
    default:
      return Repeat(Draw(std::min(count, kMostDrawn), options, contents), count);
  }
}

at::Tensor ViewOf(const at::Tensor& flat, const Shape& shape) {
  return shape.strides.empty() ? flat.view(shape.dims) : flat.as_strided(shape.dims, shape.strides);
}

}  // namespace tracecost::replay
