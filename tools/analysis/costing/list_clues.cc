// The clues to a tensor list: the profiler records no dtype, and no sizes for a long one.
#include <algorithm>
#include <string>

#include "tools/analysis/costing/clue_helpers.h"
#include "tools/analysis/costing/clues.h"
#include "tracecost/cost/count.h"

namespace tracecost {

using cost::Tensor;
using Kind = cost::Argument::Kind;

Clues ClueFinder::List(const OpCall& call) {
  const cost::Argument* list = FirstList(InputsOf(call.args));
  if (list == nullptr) return {};
  // With a GPU, a collective's annotation has the dtype for certain.
  if (!call.events.empty() && Mentions(NameOf(call.row), "c10d")) return {};
  if (!list->tensors.empty()) return ListType(call.row, list->tensors);
  return NameOf(call.row).ends_with("cat") ? ConcatenatedList(call) : ForeachList(call);
}

// That of a tensor nearby: inside the op, else of a member's size, else of its rank.
Clues ClueFinder::ListType(RowId op, const std::vector<Tensor>& list) {
  const auto found = [](const Tensor& tensor) {
    return Clues{.note = "the list's dtype, from a neighbouring op", .list_dtype = tensor.dtype};
  };
  const std::vector<int64_t>& dims = list.front().dims;
  const RowId end = EndOf(op);
  for (RowId inner = op + 1; inner < end && inner - op < kNearbyOps; ++inner) {
    const Tensor* tensor = TensorOf(inner, 0);
    if (tensor != nullptr && tensor->dims.size() >= dims.size()) return found(*tensor);
  }
  for (RowId earlier = op; earlier-- > 0 && op - earlier < kNearbyOps;) {
    const Tensor* tensor = TensorOf(earlier, 0);
    if (tensor != nullptr && tensor->dims == dims) return found(*tensor);
  }
  const Tensor* later =
      FindLater(op, [&](const Tensor& t) { return t.dims.size() >= dims.size(); });
  return later != nullptr ? found(*later) : Clues{};
}

Clues ClueFinder::ConcatenatedList(const OpCall& call) {
  // The backward of a split joins the gradients that it is given.
  const RowId parent = trace_.ops.Parent(call.row);
  if (parent != kNoRow && NameOf(parent).starts_with("Split")) {
    Clues clues = {"the list, from the op around it"};
    for (const cost::Argument& argument : InputsOf(trace_.ops[parent].args)) {
      if (argument.kind == Kind::kTensor) clues.list.push_back(argument.tensors.front());
    }
    if (!clues.list.empty()) return clues;
  }
  // Parts that can't be copied all at once go into slices of the result.
  for (const RowId child : ChildrenOf(call.row)) {
    const Tensor* result = NameOf(child) == "aten::narrow" ? TensorOf(child, 0) : nullptr;
    if (result != nullptr) return {"the result's size, from a view inside the op", {}, {*result}};
  }
  // The kernel has a row of blocks for each part.
  constexpr std::string_view kKernel = "CatArrayBatchedCopy";
  const auto parts = BlocksOf(call, kKernel, 1);
  if (!parts) return {};
  Clues clues = ViewsBefore(call.row, *parts);
  if (!clues.list.empty()) return clues;
  const std::string_view kernel = trace_[trace_.gpu_events[call.events.front()].name];
  return Mentions(kernel, kKernel) ? NewTensorAfter(call.row, kernel) : Clues{};
}

// The parts, if each was reshaped just before the op.
Clues ClueFinder::ViewsBefore(RowId op, int64_t parts) {
  if (parts < 2 || parts > std::min(op, kNearbyOps)) return {};
  Clues clues = {"the list, from the views before the op"};
  for (RowId view = op - parts; view < op; ++view) {
    const Tensor* part = NameOf(view) == "aten::view" ? TensorOf(view, 0) : nullptr;
    if (part == nullptr || trace_.ops.Parent(view) != trace_.ops.Parent(op)) return {};
    clues.list.push_back(*part);
  }
  return clues;
}

// The result, if the next op reads a tensor of its rank and type that no recent op has seen.
Clues ClueFinder::NewTensorAfter(RowId op, std::string_view kernel) {
  const RowId next = EndOf(op);
  if (next == trace_.ops.size() || trace_.ops[next].thread != trace_.ops[op].thread) return {};
  const Tensor* result = TensorOf(next, 0);
  const auto dtype = cost::DTypeInKernelName(kernel);
  if (result == nullptr || !dtype || cost::SizeOf(*dtype) != cost::SizeOf(result->dtype) ||
      !Mentions(kernel, "unsigned int, " + std::to_string(result->dims.size()) + ",")) {
    return {};
  }
  for (RowId earlier = op; earlier-- > 0 && op - earlier < kNearbyOps;) {
    for (const cost::Argument& argument : InputsOf(trace_.ops[earlier].args)) {
      if (argument.kind == Kind::kTensor && argument.tensors[0].dims == result->dims) return {};
    }
  }
  return {"the result's size, from the op that reads it", {}, {*result}};
}

// Over 30 tensors are not recorded, but the op checks each one's type.
Clues ClueFinder::ForeachList(const OpCall& call) {
  Clues clues = {"the list, from the ops inside it"};
  if (EndOf(call.row) - call.row < kMaxDescendants) {
    for (const RowId child : ChildrenOf(call.row)) {
      const Tensor* member = NameOf(child) == "aten::result_type" ? TensorOf(child, 0) : nullptr;
      if (member != nullptr) clues.list.push_back(*member);
    }
  }
  if (!clues.list.empty()) return clues;
  constexpr int64_t kElementsPerBlock = 65536;
  const auto blocks = BlocksOf(call, "multi_tensor_apply_kernel");
  if (!blocks) return {};
  return {.note = "the list's size, from the kernels' grids",
          .list = {Tensor{{*blocks, kElementsPerBlock}}},
          .upper_bound = true};
}

}  // namespace tracecost
