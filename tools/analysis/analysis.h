// Where a trace meets the cost model. Every command that reads a trace starts from an Analysis.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tracecost/cost/count.h"
#include "tracecost/cost/device.h"
#include "tracecost/cost/estimate.h"
#include "tracecost/cost/work.h"
#include "tracecost/trace/kernel_sources.h"
#include "tracecost/trace/trace.h"

namespace tracecost {

using trace::kNoRow;
using trace::RowId;

// The cost of one distinct op and input signature, shared by all its calls.
struct Costing {
  cost::Category category = cost::Category::kOther;  // Known even without inputs.
  std::optional<cost::Work> work;
  std::optional<cost::Estimate> estimate;
  std::string reason;  // Why the work or the estimate is missing.
};

// One call of an op, with its GPU events. Every GPU event is in exactly one call: one without an
// op, or replayed by a graph, is a call of its own, until InferOps joins it to its neighbours.
struct Call {
  RowId op = kNoRow;         // The innermost op around the launch.
  RowId cost_op = kNoRow;    // The op around it whose cost it shares, if it has no formula itself.
  RowId costing = kNoRow;    // Into Analysis::costings; always set once costed.
  RowId source = kNoRow;     // Into SourceMatches::sources.
  RowId first_event = 0;     // Into Analysis::events_by_call.
  uint32_t event_count = 0;  // 0 in a trace without a GPU, whose ops are costed all the same.
  int64_t measured_ns = 0;
  double share = 1;  // Its part of the costing, by measured time.
  // Set by InferOps: the name and args of the op that ran the same kernels elsewhere.
  trace::StringId inferred_op = trace::StringId::kEmpty;
  trace::StringId inferred_args = trace::StringId::kEmpty;

  bool is_inferred() const { return inferred_op != trace::StringId::kEmpty; }
};

// A call's share of its costing.
struct CallCost {
  std::optional<double> flops;
  std::optional<double> bytes;
  std::optional<double> estimate_us;
  std::optional<double> bound_us;
  std::optional<cost::Limiter> limiter;
};

struct AnalysisOptions {
  trace::ReadOptions read;
  trace::SourceOptions sources;
  std::optional<cost::Device> device;  // Overrides the one that the trace names.
  cost::PriceOptions price;
  std::optional<int64_t> world_size;  // For collectives that record no group size.
  cost::OpMapping ops;
};

struct Analysis {
  trace::Trace trace;
  trace::SourceMatches sources;
  std::optional<cost::Device> device;
  cost::PriceOptions price;
  std::vector<Costing> costings;
  std::vector<Call> calls;                         // By their first GPU event.
  std::vector<RowId> events_by_call;               // Into Trace::gpu_events.
  std::vector<RowId> call_of_event;                // Parallel to Trace::gpu_events.
  std::vector<std::string> warnings;               // With those of the trace and the sources.
  std::vector<std::optional<double>> replayed_us;  // Parallel to `calls`; empty without --replayed.

  std::span<const RowId> EventsOf(const Call& call) const {
    return std::span(events_by_call).subspan(call.first_event, call.event_count);
  }
  CallCost CostOf(const Call& call) const;
  // `call` must be one of `calls`, not a copy.
  std::optional<double> ReplayedMicros(const Call& call) const {
    return replayed_us.empty() ? std::nullopt : replayed_us[&call - calls.data()];
  }
};

Analysis Analyze(const std::string& path, const AnalysisOptions& options);
// For options that depend on what the trace says, such as its rank.
Analysis Analyze(trace::Trace trace, const AnalysisOptions& options);

}  // namespace tracecost
