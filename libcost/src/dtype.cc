#include "tracecost/cost/dtype.h"

#include <array>
#include <cctype>
#include <string>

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

struct Spelling {
  std::string_view name;
  DType dtype;
};

// In lower case, without a namespace. C++ types, ScalarType names, torch's and Triton's.
constexpr Spelling kSpellings[] = {
    {"unsigned char", DType::kUInt8},
    {"byte", DType::kUInt8},
    {"u8", DType::kUInt8},
    {"quint8", DType::kUInt8},
    {"quint4x2", DType::kUInt8},
    {"quint2x4", DType::kUInt8},
    {"bits1x8", DType::kUInt8},
    {"bits2x4", DType::kUInt8},
    {"bits4x2", DType::kUInt8},
    {"bits8", DType::kUInt8},
    {"signed char", DType::kInt8},
    {"char", DType::kInt8},
    {"qint8", DType::kInt8},
    {"i8", DType::kInt8},
    {"i1", DType::kBool},
    {"u1", DType::kBool},
    {"short int", DType::kInt16},
    {"short", DType::kInt16},
    {"short unsigned int", DType::kInt16},
    {"unsigned short", DType::kInt16},
    {"uint16", DType::kInt16},
    {"bits16", DType::kInt16},
    {"i16", DType::kInt16},
    {"int", DType::kInt32},
    {"unsigned int", DType::kInt32},
    {"uint32", DType::kInt32},
    {"qint32", DType::kInt32},
    {"i32", DType::kInt32},
    {"u32", DType::kInt32},
    {"long int", DType::kInt64},
    {"long", DType::kInt64},
    {"long long", DType::kInt64},
    {"long long int", DType::kInt64},
    {"__int64", DType::kInt64},
    {"long unsigned int", DType::kInt64},
    {"unsigned long", DType::kInt64},
    {"unsigned long long", DType::kInt64},
    {"unsigned __int64", DType::kInt64},
    {"uint64", DType::kInt64},
    {"i64", DType::kInt64},
    {"u64", DType::kInt64},
    {"half", DType::kFloat16},
    {"float16", DType::kFloat16},
    {"f16", DType::kFloat16},
    {"bfloat16", DType::kBFloat16},
    {"tfloat32", DType::kTFloat32},
    {"float", DType::kFloat32},
    {"float32", DType::kFloat32},
    {"f32", DType::kFloat32},
    {"double", DType::kFloat64},
    {"float64", DType::kFloat64},
    {"f64", DType::kFloat64},
    {"float8", DType::kFloat8},
    {"mxfp8", DType::kFloat8},
    {"mxfp4", DType::kFloat4x2},
    {"nvfp4", DType::kFloat4x2},
    {"complex<c10::half>", DType::kComplex32},
    {"complexhalf", DType::kComplex32},
    {"complex<float>", DType::kComplex64},
    {"complexfloat", DType::kComplex64},
    {"complex<double>", DType::kComplex128},
    {"complexdouble", DType::kComplex128},
};

// Families whose members differ only in how they spend their bits.
constexpr Spelling kPrefixes[] = {
    {"float8_", DType::kFloat8},
    {"fp8e", DType::kFloat8},
    {"fp8_", DType::kFloat8},
    {"float4_", DType::kFloat4x2},
    {"dummy_uint1_7_t<", DType::kUInt8},
    {"dummy_int1_7_t<", DType::kInt8},
};

}  // namespace

int SizeOf(DType dtype) { return kDTypes.at(static_cast<size_t>(dtype)).bytes; }

std::string_view NameOf(DType dtype) { return kDTypes.at(static_cast<size_t>(dtype)).name; }

std::optional<DType> ParseDType(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  name = lower;
  for (const std::string_view scope : {"struct ", "class ", "c10::", "at::", "torch."}) {
    if (name.starts_with(scope)) name.remove_prefix(scope.size());
  }
  for (const DTypeRow& row : kDTypes) {
    if (row.name == name && row.dtype != DType::kUnknown) return row.dtype;
  }
  for (const Spelling& spelling : kSpellings) {
    if (spelling.name == name) return spelling.dtype;
  }
  for (const Spelling& prefix : kPrefixes) {
    if (name.starts_with(prefix.name)) return prefix.dtype;
  }
  return std::nullopt;
}

}  // namespace tracecost::cost
