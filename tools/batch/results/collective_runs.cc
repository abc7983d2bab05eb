#include "tools/batch/results/collective_runs.h"

#include <algorithm>
#include <map>

#include "tools/batch/results/collective_type.h"
#include "tools/batch/results/summarize.h"
#include "tools/report/selection.h"

namespace tracecost::batch {
namespace {

// Adds up the GPU's idle time that passed before the next event was even launched.
class Starvation {
 public:
  explicit Starvation(const trace::Trace& trace) : trace_(trace), callers_(CallerThreads(trace)) {}

  // Events come by start.
  void Add(const trace::GpuEvent& event) {
    if (busy_until_ns_ && event.launch != kNoRow) {
      const trace::RuntimeCall& launch = trace_.runtime_calls[event.launch];
      const int64_t gap_ns = std::min(event.start_ns, launch.end_ns) - *busy_until_ns_;
      total_ns_ += std::max<int64_t>(0, gap_ns);
      if (gap_ns > longest_ns_) {
        longest_ns_ = gap_ns;
        longest_at_ = {launch.thread, *busy_until_ns_ + gap_ns / 2};
      }
    }
    busy_until_ns_ = std::max(busy_until_ns_.value_or(event.end_ns), event.end_ns);
  }

  int64_t total_ns() const { return total_ns_; }
  void Restart() { total_ns_ = longest_ns_ = 0; }

  // What the host was doing in the middle of the longest gap.
  std::string HostWork() const {
    if (longest_ns_ == 0) return "";
    const auto [thread, time_ns] = longest_at_;
    if (const RowId op = trace_.ops.At(thread, time_ns); op != kNoRow) {
      return std::string(trace_[trace_.ops[op].name]);
    }
    const RowId range = trace_.annotations.At(callers_[thread], time_ns);
    const std::string_view name = range == kNoRow ? "" : trace_[trace_.annotations[range].name];
    return name.empty() || StepNumber(name) ? "code between ops" : std::string(name);
  }

 private:
  const trace::Trace& trace_;
  std::vector<trace::ThreadId> callers_;
  std::optional<int64_t> busy_until_ns_;
  int64_t total_ns_ = 0;
  int64_t longest_ns_ = 0;
  HostPoint longest_at_{};
};

}  // namespace

void AddCollectiveRuns(const Analysis& analysis, const Steps& steps, TraceResult& result) {
  const trace::Trace& trace = analysis.trace;
  if (std::ranges::none_of(trace.gpu_events, &trace::GpuEvent::is_communication)) return;
  CollectiveTypes types(analysis, result);
  Starvation starvation(trace);
  std::map<std::string, uint32_t> host_work;
  for (RowId index = 0; index < trace.gpu_events.size(); ++index) {
    const trace::GpuEvent& event = trace.gpu_events[index];
    if (event.has_bad_start) continue;
    starvation.Add(event);
    if (!event.is_communication) continue;

    const Call& call = analysis.calls[analysis.call_of_event[index]];
    const std::optional<HostPoint> launch = LaunchPoint(analysis, call);
    const Step* step = launch ? steps.At(*launch) : nullptr;
    const auto [work, is_new] = host_work.emplace(starvation.HostWork(), host_work.size());
    if (is_new) result.host_work.push_back(work->first);
    result.runs.push_back({.type = types.Of(event, call),
                           .host_work = work->second,
                           .start_ns = EpochNs(trace, event.start_ns),
                           .end_ns = EpochNs(trace, event.end_ns),
                           .launch_ns = launch ? EpochNs(trace, launch->time_ns) : kUnknown,
                           .starved_ns = starvation.total_ns(),
                           .sequence = event.sequence,
                           .step = step != nullptr ? step->number : kUnknown});
    starvation.Restart();
  }
  std::ranges::stable_sort(result.runs, {}, &CollectiveRun::end_ns);
}

}  // namespace tracecost::batch
