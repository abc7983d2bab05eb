// How each view groups calls. A Grouping may keep what it has looked up between uses.
#pragma once

#include <functional>
#include <span>

#include "tools/report/row_collector.h"

namespace tracecost {

struct ViewContext {
  const Analysis& analysis;
  const CallSummer& summer;
  const GroupOptions& options;

  RowCollector NewCollector() const { return {analysis, summer}; }
};

using Grouping = std::function<Rows(std::span<const RowId> calls)>;

Grouping ByOp(const ViewContext& context);
Grouping ByShape(const ViewContext& context);
Grouping ByKernel(const ViewContext& context);
Grouping ByCategory(const ViewContext& context);
Grouping ByModule(const ViewContext& context);
Grouping ByAnnotation(const ViewContext& context);
Grouping ByStep(const ViewContext& context);
Grouping BySource(const ViewContext& context);
Grouping ByGpu(const ViewContext& context);
Grouping ByProcess(const ViewContext& context);

// What a call goes by in the op view.
struct OpLabel {
  enum class Kind : uint8_t { kOp, kInferred, kReplayedKernel, kUnattributed };

  Kind kind = Kind::kUnattributed;
  trace::StringId name = trace::StringId::kEmpty;
  trace::StringId args = trace::StringId::kEmpty;
  trace::StringId launch = trace::StringId::kEmpty;  // Of a kReplayedKernel.

  OpLabel(const Analysis& analysis, const Call& call);
  // Equal for equal texts.
  uint64_t Key() const;
  std::string Text(const trace::Trace& trace) const;
};

}  // namespace tracecost
