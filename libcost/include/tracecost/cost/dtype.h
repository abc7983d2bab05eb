#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracecost::cost {

enum class DType : uint8_t {
  kUnknown,
  kBool,
  kUInt8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat4x2,  // Two values to a byte; sizes count the bytes.
  kFloat8,
  kFloat16,
  kBFloat16,
  kTFloat32,  // fp32 storage, multiplied on tensor cores.
  kFloat32,
  kFloat64,
  kComplex32,
  kComplex64,
  kComplex128,
};

// The bytes of one element; 0 for kUnknown.
int SizeOf(DType dtype);
// `bf16`, `fp8`, `int64`, ...
std::string_view NameOf(DType dtype);
// Takes those names, and PyTorch's: `c10::BFloat16`, `BFloat16`, `bfloat16`, `long int`.
std::optional<DType> ParseDType(std::string_view name);

}  // namespace tracecost::cost
