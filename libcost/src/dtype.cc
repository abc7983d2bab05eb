#include "tracecost/cost/dtype.h"

#include <algorithm>
#include <array>

namespace tracecost::cost {
namespace {

struct DTypeRow {
  DType dtype;
  int bytes;
  std::string_view name;
};

constexpr std::array<DTypeRow, 17> kDTypes = {{
    {DType::kUnknown, 0, "unknown"},
    {DType::kBool, 1, "bool"},
    {DType::kUInt8, 1, "uint8"},
    {DType::kInt8, 1, "int8"},
    {DType::kInt16, 2, "int16"},
    {DType::kInt32, 4, "int32"},
    {DType::kInt64, 8, "int64"},
    {DType::kFloat4x2, 1, "fp4"},
    {DType::kFloat8, 1, "fp8"},
    {DType::kFloat16, 2, "fp16"},
    {DType::kBFloat16, 2, "bf16"},
    {DType::kTFloat32, 4, "tf32"},
    {DType::kFloat32, 4, "fp32"},
    {DType::kFloat64, 8, "fp64"},
    {DType::kComplex32, 4, "complex32"},
    {DType::kComplex64, 8, "complex64"},
    {DType::kComplex128, 16, "complex128"},
}};

}  // namespace

int SizeOf(DType dtype) { return kDTypes.at(static_cast<size_t>(dtype)).bytes; }

std::string_view NameOf(DType dtype) { return kDTypes.at(static_cast<size_t>(dtype)).name; }

std::optional<DType> ParseDType(std::string_view name) {
  const auto* row = std::find_if(kDTypes.begin() + 1, kDTypes.end(),
                                 [&](const DTypeRow& known) { return known.name == name; });
  return row == kDTypes.end() ? std::nullopt : std::optional(row->dtype);
}

}  // namespace tracecost::cost
