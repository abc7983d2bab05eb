// An op's arguments as a formula reads them. What is needed but missing throws Refusal.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "count/tensors.h"
#include "tracecost/cost/op.h"

namespace tracecost::cost {

// The position of an argument that a form of an op lacks.
inline constexpr size_t kAbsent = SIZE_MAX;

class Inputs {
 public:
  Inputs(const Op& op, bool in_place) : op_(op), in_place_(in_place) {}

  const Op& op() const { return op_; }
  bool in_place() const { return in_place_; }
  size_t size() const { return op_.inputs.size(); }
  Argument::Kind kind(size_t index) const;

  const Tensor& tensor(size_t index) const;
  const Tensor* FindTensor(size_t index) const;
  [[noreturn]] void RefuseMissing(size_t index) const;
  // The last argument, if it is a tensor at or after `first`: the `out` of an out= form.
  const Tensor* FindOut(size_t first) const;
  // A list's tensors, or one tensor. A list without a dtype takes the one in the kernels' names.
  std::vector<Tensor> tensors(size_t index) const;

  std::optional<double> number(size_t index) const;
  std::optional<int64_t> integer(size_t index) const;
  // A scalar counts as a list of one. Nothing for an empty list, which reads like an unknown one.
  std::optional<Dims> integers(size_t index) const;
  // An entry of an `output_mask`; all count as set if it was not recorded.
  bool Wants(size_t mask, size_t entry) const;
  // A ScalarType argument.
  DType DTypeOr(size_t index, DType fallback) const;
  // Whether any argument has a value: old profilers record none.
  bool has_values() const;

  // Op::output_dims, for a result that the inputs leave open; `unknown` is the reason without it.
  const Dims& OutputDims(const char* unknown) const;
  // kTFloat32 for fp32 operands, if a kernel's name says so.
  DType MatrixType(DType operands) const;

  void Infer(std::string_view what) const;
  const std::string& inferred() const { return inferred_; }

 private:
  const Op& op_;
  bool in_place_;
  mutable std::string inferred_;
};

}  // namespace tracecost::cost
