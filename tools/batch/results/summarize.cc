#include "tools/batch/results/summarize.h"

#include <xxhash.h>

#include <algorithm>
#include <map>

#include "tools/batch/results/collective_runs.h"
#include "tools/output/kernel_name.h"
#include "tools/report/selection.h"
#include "tools/report/steps.h"

namespace tracecost::batch {
namespace {

void SetTimeRange(const trace::Trace& trace, TraceResult& result) {
  int64_t start_ns = result.timeline.start_ns;
  int64_t end_ns = start_ns + result.timeline.span_ns;
  if (trace.gpu_events.empty() && !trace.ops.empty()) {
    start_ns = std::ranges::min(trace.ops, {}, &trace::Span::start_ns).start_ns;
    end_ns = std::ranges::max(trace.ops, {}, &trace::Span::end_ns).end_ns;
  }
  result.start_ns = EpochNs(trace, start_ns);
  result.end_ns = EpochNs(trace, end_ns);
}

std::vector<StepResult> StepsOf(const Analysis& analysis, const Steps& steps) {
  std::map<int64_t, std::pair<StepResult, std::vector<RowId>>> by_number;
  for (const Step& step : steps.all()) {
    StepResult& result = by_number[step.number].first;
    result.number = step.number;
    result.cpu_ns = std::max(result.cpu_ns, step.end_ns - step.start_ns);
  }
  for (RowId call = 0; call < analysis.calls.size(); ++call) {
    const Step* step = steps.Of(analysis, analysis.calls[call]);
    if (step == nullptr) continue;
    auto& [result, calls] = by_number[step->number];
    result.gpu_ns += analysis.calls[call].measured_ns;
    calls.push_back(call);
  }
  std::vector<StepResult> results;
  for (auto& [number, entry] : by_number) {
    entry.first.timeline = TimelineOf(analysis, entry.second);
    results.push_back(entry.first);
  }
  return results;
}

// Ranks start recording at different moments, so what was launched before that is not compared.
std::vector<RowId> ComparableCalls(const Analysis& analysis) {
  std::vector<RowId> launched;
  std::vector<RowId> orphans;
  for (RowId index = 0; index < analysis.calls.size(); ++index) {
    const Call& call = analysis.calls[index];
    const auto communicates = [&](RowId event) {
      return analysis.trace.gpu_events[event].is_communication;
    };
    if (call.event_count == 0 || std::ranges::any_of(analysis.EventsOf(call), communicates))
      continue;
    (LaunchPoint(analysis, call) ? launched : orphans).push_back(index);
  }
  return launched.empty() ? orphans : launched;
}

void AddWork(const Rows& shapes, TraceResult& result) {
  std::map<std::string_view, uint32_t> names;
  for (const Row& row : shapes.rows) {
    const auto [name, is_new] = names.emplace(row.name, names.size());
    if (is_new) result.work_names.push_back(ShortKernelName(row.name));
    const std::string key = row.name + '\n' + row.variant;
    result.work.push_back(
        {XXH3_64bits(key.data(), key.size()), name->second, row.sums.count, row.sums.measured_ns});
  }
}

}  // namespace

int64_t EpochNs(const trace::Trace& trace, int64_t time_ns) {
  constexpr int64_t kLimitNs = 4'000'000'000'000'000'000;  // The year 2096.
  const int64_t sum_ns = std::clamp(time_ns, -kLimitNs, kLimitNs) +
                         std::clamp(trace.metadata.base_time_ns, -kLimitNs, kLimitNs);
  return std::clamp<int64_t>(sum_ns, 0, kLimitNs);
}

TraceResult Summarize(const Analysis& analysis, View view) {
  const trace::Trace& trace = analysis.trace;
  const std::vector<RowId> calls = SelectCalls(analysis);
  const Steps steps(trace);
  RowGrouper grouper(analysis);
  TraceResult result{.world_size = trace.metadata.world_size,
                     .host = trace.metadata.host_name,
                     .device = analysis.device ? analysis.device->key : "",
                     .totals = CallSummer(analysis).Of(calls),
                     .timeline = TimelineOf(analysis),
                     .rows = grouper.Group(calls, view).rows,
                     .steps = StepsOf(analysis, steps),
                     .warnings = analysis.warnings};
  SetTimeRange(trace, result);
  AddWork(grouper.Group(ComparableCalls(analysis), View::kShape), result);
  AddCollectiveRuns(analysis, steps, result);
  return result;
}

}  // namespace tracecost::batch
