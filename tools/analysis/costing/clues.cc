#include "tools/analysis/costing/clues.h"

#include <algorithm>

#include "tools/analysis/costing/clue_helpers.h"
#include "tracecost/cost/count.h"

namespace tracecost {
namespace {

using cost::DType;
using cost::Tensor;
using Kind = cost::Argument::Kind;

constexpr size_t kMaxRememberedInputs = 4096;

Clues Output(const Tensor* result, std::string_view note) {
  return result == nullptr ? Clues{} : Clues{note, result->dims};
}

}  // namespace

Gap GapOf(const cost::Op& op) {
  const auto traits = cost::FindOp(op.name);
  if (!traits || op.inputs.empty()) return Gap::kNone;
  if (traits->category == cost::Category::kConv) {
    return Mentions(op.name, "_backward") ? Gap::kConvGradient : Gap::kConvOutput;
  }
  if (traits->category == cost::Category::kPooling || Mentions(op.name, "_pad")) {
    return Gap::kPlanesOutput;
  }
  if (op.name.ends_with("::index") || op.name.ends_with("_index") ||
      Mentions(op.name, "index_put")) {
    return Gap::kIndexed;
  }
  return FirstList(op.inputs) != nullptr ? Gap::kList : Gap::kNone;
}

void Clues::ApplyTo(cost::Op& op) const {
  if (output_dims) op.output_dims = output_dims;
  if (auto* first = FirstList(op.inputs); first != nullptr && !list.empty()) first->tensors = list;
  for (cost::Argument& argument : op.inputs) {
    if (argument.kind != Kind::kTensorList || list_dtype == DType::kUnknown) continue;
    for (Tensor& tensor : argument.tensors) tensor.dtype = list_dtype;
  }
}

void Clues::AddTo(Fingerprint& fingerprint) const {
  fingerprint.Add(note.size()).Add(list_dtype).Add(list.size());
  if (output_dims) {
    for (const int64_t size : *output_dims) fingerprint.Add(size);
  }
  for (const Tensor& tensor : list) {
    fingerprint.Add(tensor.dtype).Add(tensor.dims.size());
    for (const int64_t size : tensor.dims) fingerprint.Add(size);
  }
}

Clues ClueFinder::Find(const OpCall& call, Gap gap) {
  if (call.row == kNoRow) return {};
  if (inputs_.size() > kMaxRememberedInputs) inputs_.clear();
  switch (gap) {
    case Gap::kNone:
      return {};
    case Gap::kConvOutput:
      return ConvOutput(call.row);
    case Gap::kConvGradient:
      return ConvGradient(call.row);
    case Gap::kPlanesOutput:
      return PlanesOutput(call.row);
    case Gap::kIndexed:
      return Indexed(call);
    case Gap::kList:
      return List(call);
  }
  return {};
}

const ClueFinder::Arguments& ClueFinder::InputsOf(trace::StringId args) {
  const auto [entry, is_new] = inputs_.try_emplace(args);
  if (is_new) entry->second = ToArguments(trace::DecodeArgs(trace_[args]));
  return entry->second;
}

const Tensor* ClueFinder::TensorOf(RowId op, size_t position) {
  const Arguments& inputs = InputsOf(trace_.ops[op].args);
  const bool is_tensor = position < inputs.size() && inputs[position].kind == Kind::kTensor;
  return is_tensor ? &inputs[position].tensors.front() : nullptr;
}

// The row after the op's descendants.
RowId ClueFinder::EndOf(RowId op) const {
  const trace::Span& span = trace_.ops[op];
  RowId end = op + 1;
  while (end < trace_.ops.size() && end - op < kMaxDescendants &&
         trace_.ops[end].thread == span.thread && trace_.ops[end].end_ns <= span.end_ns) {
    ++end;
  }
  return end;
}

std::vector<RowId> ClueFinder::ChildrenOf(RowId op) const {
  std::vector<RowId> children;
  const RowId end = EndOf(op);
  for (RowId child = op + 1; child < end; ++child) {
    const trace::Span& span = trace_.ops[child];
    if (children.empty() || span.end_ns > trace_.ops[children.back()].end_ns ||
        span.start_ns >= trace_.ops[children.back()].end_ns) {
      children.push_back(child);
    }
  }
  return children;
}

const Tensor* ClueFinder::FindLater(RowId op, const std::function<bool(const Tensor&)>& fits) {
  const RowId first = EndOf(op);
  for (RowId later = first; later < trace_.ops.size() && later - first < kNearbyOps; ++later) {
    if (trace_.ops[later].thread != trace_.ops[op].thread) break;
    for (const cost::Argument& argument : InputsOf(trace_.ops[later].args)) {
      if (argument.kind == Kind::kTensor && fits(argument.tensors[0]))
        return argument.tensors.data();
    }
  }
  return nullptr;
}

// The blocks along one axis of the call's launches of `kernel`.
std::optional<int64_t> ClueFinder::BlocksOf(const OpCall& call, std::string_view kernel,
                                            size_t axis) {
  constexpr int64_t kMaxBlocks = int64_t{1} << 40;
  int64_t blocks = 0;
  for (const RowId row : call.events) {
    const trace::GpuEvent& event = trace_.gpu_events[row];
    if (!Mentions(trace_[event.name], kernel)) continue;
    const auto grid = trace::DecodeArgs(trace_[event.args]).grid;
    if (!grid || (*grid)[axis] <= 0 || (*grid)[axis] > kMaxBlocks - blocks) return std::nullopt;
    blocks += (*grid)[axis];
  }
  return blocks > 0 ? std::optional(blocks) : std::nullopt;
}

Clues ClueFinder::ConvOutput(RowId op) {
  const Tensor* input = TensorOf(op, 0);
  const Tensor* weight = TensorOf(op, 1);
  if (input == nullptr || weight == nullptr || weight->dims.size() < 3) return {};
  if (input->dims.size() != weight->dims.size()) return {};
  const bool transposed = Mentions(NameOf(op), "transpose");
  return Output(FindLater(op,
                          [&](const Tensor& t) {
                            return t.dims.size() == input->dims.size() &&
                                   t.dims[0] == input->dims[0] &&
                                   t.dims[1] == weight->dims[transposed ? 1 : 0];
                          }),
                "the output's size, from the op that reads it");
}

// The op around it has (input, grad_output, weight).
Clues ClueFinder::ConvGradient(RowId op) {
  const RowId parent = trace_.ops.Parent(op);
  if (parent == kNoRow || !NameOf(parent).ends_with("_backward")) return {};
  return Output(TensorOf(parent, NameOf(op).ends_with("_weight") ? 2 : 0),
                "the gradient's size, from the op around it");
}

Clues ClueFinder::PlanesOutput(RowId op) {
  const Tensor* input = TensorOf(op, 0);
  if (input == nullptr || input->dims.size() < 3) return {};
  return Output(FindLater(op,
                          [&](const Tensor& t) {
                            return t.dims.size() == input->dims.size() &&
                                   t.dims[0] == input->dims[0] && t.dims[1] == input->dims[1];
                          }),
                "the output's size, from the op that reads it");
}

// Advanced indexing first views `self` in the shape of the result.
Clues ClueFinder::Indexed(const OpCall& call) {
  for (const RowId child : ChildrenOf(call.row)) {
    const Arguments& inputs = InputsOf(trace_.ops[child].args);
    if (NameOf(child) != "aten::as_strided" || inputs.size() < 2) continue;
    const auto& sizes = inputs[1].values;
    if (sizes.empty() ||
        !std::ranges::all_of(sizes, [](double n) { return n >= 0 && n < 0x1p62; })) {
      break;
    }
    return {"the indexed elements, from a view inside the op", {{sizes.begin(), sizes.end()}}};
  }
  constexpr int64_t kElementsPerBlock = 128 * 4;
  const auto blocks = BlocksOf(call, "index_elementwise_kernel<128, 4");
  if (!blocks) return {};
  return {.note = "the indexed elements, from the kernel's grid",
          .output_dims = {{*blocks, kElementsPerBlock}},
          .upper_bound = true};
}

}  // namespace tracecost
