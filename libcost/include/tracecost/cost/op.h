// An op call, described without reference to any trace format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tracecost/cost/dtype.h"

namespace tracecost::cost {

struct Tensor {
  std::vector<int64_t> dims;
  DType dtype = DType::kUnknown;
  std::vector<int64_t> strides;  // In elements; empty means contiguous.
};

// One positional argument, in the order of the op's schema.
struct Argument {
  enum class Kind : uint8_t { kNone, kTensor, kTensorList, kScalar, kScalarList };

  Kind kind = Kind::kNone;
  std::vector<Tensor> tensors;  // One for kTensor.
  std::vector<double> values;   // One for kScalar; none if the value is not known.
};

struct Op {
  std::string name;  // `aten::mm`
  std::vector<Argument> inputs;
  std::vector<std::string> kernel_names;  // What it ran, if known.
};

}  // namespace tracecost::cost
