#include "tools/analysis/timeline.h"

#include <optional>

namespace tracecost {
namespace {

class TimelineSweep {
 public:
  void Add(const trace::GpuEvent& event) {
    if (!start_ns_) start_ns_ = event.start_ns;
    busy_.Add(event.start_ns, event.end_ns);
    if (event.kind == trace::GpuKind::kMemcpy) return;
    kernels_.Add(event.start_ns, event.end_ns);
    (event.is_communication ? comm_ : compute_).Add(event.start_ns, event.end_ns);
  }

  Timeline Finish() const {
    if (!start_ns_) return {};
    const int64_t span_ns = busy_.end_ns() - *start_ns_;
    return {.start_ns = *start_ns_,
            .span_ns = span_ns,
            .compute_ns = compute_.length_ns(),
            .comm_ns = comm_.length_ns(),
            .exposed_comm_ns = kernels_.length_ns() - compute_.length_ns(),
            .exposed_memcpy_ns = busy_.length_ns() - kernels_.length_ns(),
            .idle_ns = span_ns - busy_.length_ns()};
  }

 private:
  std::optional<int64_t> start_ns_;
  IntervalUnion compute_;
  IntervalUnion comm_;
  IntervalUnion kernels_;  // Compute and communication.
  IntervalUnion busy_;
};

}  // namespace

std::vector<RowId> TimedEventsOf(const Analysis& analysis, std::span<const RowId> calls) {
  std::vector<RowId> events;
  events.reserve(calls.size());
  for (const RowId call : calls) {
    for (const RowId event : analysis.EventsOf(analysis.calls[call])) {
      if (!analysis.trace.gpu_events[event].has_bad_start) events.push_back(event);
    }
  }
  if (!std::ranges::is_sorted(events)) std::ranges::sort(events);
  return events;
}

Timeline TimelineOf(const Analysis& analysis) {
  TimelineSweep sweep;
  for (const trace::GpuEvent& event : analysis.trace.gpu_events) {
    if (!event.has_bad_start) sweep.Add(event);
  }
  return sweep.Finish();
}

Timeline TimelineOf(const Analysis& analysis, std::span<const RowId> calls) {
  TimelineSweep sweep;
  for (const RowId event : TimedEventsOf(analysis, calls)) {
    sweep.Add(analysis.trace.gpu_events[event]);
  }
  return sweep.Finish();
}

}  // namespace tracecost
