// Facts that an op's record omits, worked out from the ops around it and the kernels it ran.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tools/analysis/costing/fingerprint.h"
#include "tools/analysis/costing/recorded_op.h"

namespace tracecost {

// What an op's record can omit.
enum class Gap : uint8_t {
  kNone,
  kConvOutput,
  kConvGradient,
  kPlanesOutput,  // The result keeps the batch and the channels.
  kIndexed,
  kList,
};

Gap GapOf(const cost::Op& op);

struct Clues {
  std::string_view note;  // For Work::inferred; empty if nothing was found.
  std::optional<std::vector<int64_t>> output_dims;
  std::vector<cost::Tensor> list;  // Stands for the op's first list.
  cost::DType list_dtype = cost::DType::kUnknown;
  bool upper_bound = false;

  void ApplyTo(cost::Op& op) const;
  void AddTo(Fingerprint& fingerprint) const;
};

// Looks a bounded distance from each op.
class ClueFinder {
 public:
  explicit ClueFinder(const trace::Trace& trace) : trace_(trace) {}

  Clues Find(const OpCall& call, Gap gap);

 private:
  using Arguments = std::vector<cost::Argument>;

  static constexpr RowId kNearbyOps = 48;
  static constexpr RowId kMaxDescendants = 4096;

  const Arguments& InputsOf(trace::StringId args);
  const cost::Tensor* TensorOf(RowId op, size_t position);
  std::string_view NameOf(RowId op) const { return trace_[trace_.ops[op].name]; }
  RowId EndOf(RowId op) const;
  std::vector<RowId> ChildrenOf(RowId op) const;
  // The first tensor that `fits`, among the inputs of the ops that run next.
  const cost::Tensor* FindLater(RowId op, const std::function<bool(const cost::Tensor&)>& fits);
  std::optional<int64_t> BlocksOf(const OpCall& call, std::string_view kernel, size_t axis = 0);

  Clues ConvOutput(RowId op);
  Clues ConvGradient(RowId op);
  Clues PlanesOutput(RowId op);
  Clues Indexed(const OpCall& call);
  Clues List(const OpCall& call);
  Clues ListType(RowId op, const std::vector<cost::Tensor>& list);
  Clues ConcatenatedList(const OpCall& call);
  Clues ViewsBefore(RowId op, int64_t parts);
  Clues NewTensorAfter(RowId op, std::string_view kernel);
  Clues ForeachList(const OpCall& call);

  const trace::Trace& trace_;
  std::unordered_map<trace::StringId, Arguments> inputs_;
};

}  // namespace tracecost
