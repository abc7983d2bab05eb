#include "tools/analysis/analysis.h"

#include <algorithm>

#include "tools/analysis/costing.h"
#include "tools/analysis/trace_device.h"

namespace tracecost {
namespace {

void GroupEventsIntoCalls(Analysis& analysis) {
  const trace::Trace& trace = analysis.trace;
  std::vector<RowId> call_of_op(trace.gpu_events.empty() ? 0 : trace.ops.size(), kNoRow);
  analysis.call_of_event.reserve(trace.gpu_events.size());
  analysis.calls.reserve(trace.gpu_events.size());
  for (const trace::GpuEvent& event : trace.gpu_events) {
    RowId alone = kNoRow;
    RowId& row = event.op == kNoRow || event.is_graph_replay ? alone : call_of_op[event.op];
    if (row == kNoRow) {
      row = static_cast<RowId>(analysis.calls.size());
      analysis.calls.push_back({.op = event.op});
    }
    Call& call = analysis.calls[row];
    ++call.event_count;
    call.measured_ns += event.duration_ns();
    if (call.source == kNoRow)
      call.source = analysis.sources.of_gpu_event[analysis.call_of_event.size()];
    analysis.call_of_event.push_back(row);
  }

  RowId end = 0;
  for (Call& call : analysis.calls) call.first_event = end += call.event_count;
  analysis.events_by_call.resize(end);
  for (RowId event = end; event-- > 0;) {
    analysis.events_by_call[--analysis.calls[analysis.call_of_event[event]].first_event] = event;
  }
}

}  // namespace

CallCost Analysis::CostOf(const Call& call) const {
  CallCost cost;
  if (call.costing == kNoRow) return cost;
  const Costing& costing = costings[call.costing];
  if (costing.work) {
    if (costing.work->flops) cost.flops = call.share * *costing.work->flops;
    cost.bytes = call.share * costing.work->bytes;
  }
  if (costing.estimate) {
    cost.estimate_us = call.share * costing.estimate->estimate_us;
    cost.bound_us = call.share * costing.estimate->bound_us;
    cost.limiter = costing.estimate->limiter;
  }
  return cost;
}

Analysis Analyze(const std::string& path, const AnalysisOptions& options) {
  return Analyze(trace::ReadTrace(path, options.read), options);
}

Analysis Analyze(trace::Trace trace, const AnalysisOptions& options) {
  Analysis analysis{.trace = std::move(trace), .price = options.price};
  analysis.sources = trace::MatchSources(analysis.trace, options.sources);
  analysis.warnings = analysis.trace.warnings;
  std::ranges::copy(analysis.sources.warnings, std::back_inserter(analysis.warnings));
  analysis.device =
      options.device ? options.device : DeviceOfTrace(analysis.trace, analysis.warnings);
  GroupEventsIntoCalls(analysis);
  CostCalls(analysis, options);
  return analysis;
}

}  // namespace tracecost
