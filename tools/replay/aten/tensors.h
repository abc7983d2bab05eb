// Tensors of made-up values.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "tools/replay/core/job.h"

namespace tracecost::replay {

// Where a job's tensors go.
struct Target {
  c10::Device device;
  int64_t memory_bytes;  // For one stream.
};

struct Contents {
  enum class Kind : uint8_t {
    kAny,         // Normal floats; integers from 1 to 99; fair booleans.
    kPositive,    // The same, but floats from 0.05 to 0.95.
    kConstant,    // All `limit`.
    kBelow,       // Uniform from 0, short of `limit`.
    kRamp,        // Rising evenly from 0, short of `limit`.
    kFenceposts,  // Rising evenly from 0 to `limit` itself.
    kGroupEnds,   // The ends of even groups that cover `limit`, at multiples of 16.
  };

  Kind kind = Kind::kAny;
  int64_t limit = 0;
};

// Throws Declined for a type that this PyTorch lacks, or that holds more than values.
c10::ScalarType ToScalarType(ElementType type);

// The elements from a tensor's first to its last. Throws Declined for an impossible shape.
int64_t SpanOf(const Shape& shape);

// Throws Declined if `bytes` don't fit.
void CheckMemory(double bytes, const Target& target);

at::Tensor MakeFlat(int64_t count, const c10::TensorOptions& options, const Contents& contents);

// A new tensor on the memory of `flat`.
at::Tensor ViewOf(const at::Tensor& flat, const Shape& shape);

}  // namespace tracecost::replay
