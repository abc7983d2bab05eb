#include "tools/findings/findings.h"

#include <fmt/format.h>

#include <numeric>

#include "tools/analysis/timeline.h"

namespace tracecost {

std::vector<Finding> FindingsOf(const Analysis& analysis) {
  std::vector<RowId> calls(analysis.calls.size());
  std::iota(calls.begin(), calls.end(), 0);
  return FindingsOf(analysis, calls);
}

std::vector<Finding> FindingsOf(const Analysis& analysis, std::span<const RowId> calls) {
  Finding starved{.kind = "cpu_bound",
                  .title = "GPU starved by the CPU",
                  .remedy = "Launch less often, with torch.compile or CUDA graphs."};
  IntervalUnion busy;
  for (const RowId row : TimedEventsOf(analysis, calls)) {
    const trace::GpuEvent& event = analysis.trace.gpu_events[row];
    if (busy.length_ns() > 0 && event.launch != kNoRow && event.start_ns > busy.end_ns() &&
        analysis.trace.runtime_calls[event.launch].start_ns > busy.end_ns()) {
      starved.places.push_back(
          {busy.end_ns(), event.start_ns, event.start_ns - busy.end_ns(), row});
      starved.saving_us += starved.places.back().saving_ns / 1e3;
    }
    busy.Add(event.start_ns, event.end_ns);
  }
  if (starved.places.empty()) return {};
  starved.message = fmt::format("The GPU waited for a launch {} times.", starved.places.size());
  return {starved};
}

}  // namespace tracecost
