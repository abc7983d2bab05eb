#include "count/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "count/kernel_names.h"
#include "count/refusal.h"
#include "tracecost/cost/count.h"

namespace tracecost::cost {
namespace {

using Kind = Argument::Kind;

int64_t ToInteger(double value) {
  Require(std::abs(value) < 0x1p63, "an integer argument overflows 64 bits");
  return static_cast<int64_t>(value);
}

}  // namespace

Kind Inputs::kind(size_t index) const {
  return index < size() ? op_.inputs[index].kind : Kind::kNone;
}

const Tensor* Inputs::FindTensor(size_t index) const {
  if (kind(index) != Kind::kTensor || op_.inputs[index].tensors.empty()) return nullptr;
  return &op_.inputs[index].tensors.front();
}

const Tensor& Inputs::tensor(size_t index) const {
  const Tensor* found = FindTensor(index);
  if (found == nullptr) RefuseMissing(index);
  return *found;
}

void Inputs::RefuseMissing(size_t index) const {
  Require(size() > 0, "its inputs were not recorded");
  Refuse(fmt::format("input {} is not a recorded tensor", index));
}

const Tensor* Inputs::FindOut(size_t first) const {
  return size() > first ? FindTensor(size() - 1) : nullptr;
}

std::vector<Tensor> Inputs::tensors(size_t index) const {
  if (kind(index) != Kind::kTensorList) return {tensor(index)};
  std::vector<Tensor> list = op_.inputs[index].tensors;
  Require(!list.empty(), "the sizes of a tensor list were not recorded");
  if (list.front().dtype != DType::kUnknown) return list;
  for (const std::string& kernel : op_.kernel_names) {
    if (const auto dtype = DTypeInKernelName(kernel)) {
      for (Tensor& member : list) member.dtype = *dtype;
      Infer("the list's dtype, from the kernel's name");
      return list;
    }
  }
  Refuse("the dtype of a tensor list was not recorded");
}

std::optional<double> Inputs::number(size_t index) const {
  if (kind(index) != Kind::kScalar || op_.inputs[index].values.empty()) return std::nullopt;
  return op_.inputs[index].values.front();
}

std::optional<int64_t> Inputs::integer(size_t index) const {
  const auto value = number(index);
  return value ? std::optional(ToInteger(*value)) : std::nullopt;
}

std::optional<Dims> Inputs::integers(size_t index) const {
  if (index >= size() || op_.inputs[index].values.empty()) return std::nullopt;
  Dims list;
  for (const double value : op_.inputs[index].values) list.push_back(ToInteger(value));
  return list;
}

bool Inputs::Wants(size_t mask, size_t entry) const {
  const auto flags = integers(mask);
  return !flags || entry >= flags->size() || (*flags)[entry] != 0;
}

DType Inputs::DTypeOr(size_t index, DType fallback) const {
  const auto code = integer(index);
  return code ? DTypeOfCode(*code) : fallback;
}

bool Inputs::has_values() const {
  return std::ranges::any_of(op_.inputs, [](const Argument& a) { return !a.values.empty(); });
}

const Dims& Inputs::OutputDims(const char* unknown) const {
  Require(op_.output_dims.has_value(), unknown);
  CheckDims(*op_.output_dims);
  return *op_.output_dims;
}

DType Inputs::MatrixType(DType operands) const {
  const bool tf32 = operands == DType::kFloat32 && std::ranges::any_of(op_.kernel_names, RunsTf32);
  return tf32 ? DType::kTFloat32 : operands;
}

void Inputs::Infer(std::string_view what) const {
  if (inferred_.find(what) != std::string::npos) return;
  if (!inferred_.empty()) inferred_ += "; ";
  inferred_ += what;
}

}  // namespace tracecost::cost
