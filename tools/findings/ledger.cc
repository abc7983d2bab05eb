#include "tools/findings/ledger.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tools/analysis/timeline.h"

namespace tracecost::findings {
namespace {

// Queued kernels follow each other about this closely, so no remedy wins it back.
constexpr int64_t kQueuedGapNs = 1500;

// Work that was not chosen still keeps a GPU from being idle, and still hides communication.
std::vector<RowId> EventsOnGpusOf(const Ledger& ledger) {
  std::set<int> gpus;
  for (const RowId call : ledger.calls()) {
    for (const RowId event : ledger.analysis().EventsOf(ledger.analysis().calls[call])) {
      gpus.insert(ledger.trace().gpu_events[event].device);
    }
  }
  std::vector<RowId> events;
  events.reserve(ledger.trace().gpu_events.size());
  for (RowId row = 0; row < ledger.trace().gpu_events.size(); ++row) {
    const trace::GpuEvent& event = ledger.trace().gpu_events[row];
    if (!event.has_bad_start && gpus.contains(event.device)) events.push_back(row);
  }
  return events;
}

// Tells each event's exposed time, as the timeline counts it. Events must be asked for by start.
class Exposure {
 public:
  Exposure(const trace::Trace& trace, const std::vector<RowId>& events) {
    // Most kernels hide nothing, and need not be kept.
    IntervalSet hideable;
    for (const RowId row : events) {
      const trace::GpuEvent& event = trace.gpu_events[row];
      if (event.kind == trace::GpuKind::kMemcpy || event.is_communication) {
        hideable.Add(event.start_ns, event.end_ns);
      }
    }
    for (const RowId row : events) {
      const trace::GpuEvent& event = trace.gpu_events[row];
      if (event.kind == trace::GpuKind::kMemcpy) continue;
      if (hideable.OverlapNs(event.start_ns, event.end_ns) == 0) continue;
      kernels_.Add(event.start_ns, event.end_ns);
      if (!event.is_communication) compute_.Add(event.start_ns, event.end_ns);
    }
  }

  int64_t Of(const trace::GpuEvent& event) {
    const auto outside = [&event](IntervalUnion& own_kind, const IntervalSet& hiding) {
      const int64_t new_ns = own_kind.Add(event.start_ns, event.end_ns);
      return new_ns - hiding.OverlapNs(event.end_ns - new_ns, event.end_ns);
    };
    if (event.kind == trace::GpuKind::kMemcpy) return outside(copies_so_far_, kernels_);
    if (event.is_communication) return outside(communication_so_far_, compute_);
    return compute_so_far_.Add(event.start_ns, event.end_ns);
  }

 private:
  IntervalSet compute_;
  IntervalSet kernels_;
  IntervalUnion compute_so_far_;
  IntervalUnion communication_so_far_;
  IntervalUnion copies_so_far_;
};

}  // namespace

FindingPlace Gap::Take(int64_t at_most_ns) {
  const int64_t taken_ns = std::min(left_ns, at_most_ns);
  left_ns -= taken_ns;
  return {start_ns, end_ns, taken_ns, event};
}

Ledger::Ledger(const Analysis& analysis, std::span<const RowId> calls)
    : analysis_(analysis), left_ns_(analysis.calls.size()), exposed_ns_(analysis.calls.size()) {
  std::vector<bool> chosen(analysis.calls.size());
  std::vector<std::pair<trace::ThreadId, RowId>> by_stream;
  by_stream.reserve(calls.size());
  for (const RowId call : calls) {
    if (analysis.calls[call].event_count == 0 || FirstEventOf(call).has_bad_start) continue;
    chosen[call] = true;
    left_ns_[call] = analysis.calls[call].measured_ns;
    by_stream.emplace_back(FirstEventOf(call).thread, call);
  }
  std::ranges::sort(by_stream);
  calls_.reserve(by_stream.size());
  for (const auto& [stream, call] : std::exchange(by_stream, {})) calls_.push_back(call);
  Sweep(chosen, EventsOnGpusOf(*this));
}

void Ledger::Sweep(const std::vector<bool>& chosen, const std::vector<RowId>& events) {
  Exposure exposure(trace(), events);
  RowId latest = kNoRow;  // The event so far that ends last.
  for (const RowId row : events) {
    const trace::GpuEvent& event = trace().gpu_events[row];
    const RowId call = analysis_.call_of_event[row];
    exposed_ns_[call] += exposure.Of(event);
    if (event.is_communication) communication_.Add(event.start_ns, event.end_ns);
    if (latest != kNoRow) {
      const int64_t busy_until_ns = trace().gpu_events[latest].end_ns;
      if (event.start_ns > busy_until_ns && chosen[call] &&
          chosen[analysis_.call_of_event[latest]]) {
        AddGap(busy_until_ns, latest, row);
      }
      if (event.end_ns < busy_until_ns) continue;
    }
    latest = row;
  }
  for (const RowId call : calls_) busy_ns_ += exposed_ns_[call];
}

void Ledger::AddGap(int64_t start_ns, RowId before, RowId event) {
  const trace::GpuEvent& next = trace().gpu_events[event];
  const int64_t length_ns = next.start_ns - start_ns;
  idle_ns_ += length_ns;
  if (next.launch == kNoRow || length_ns <= kQueuedGapNs) return;
  // The gaps inside a graph's replay are the device's, or the profiler's.
  const bool inside_replay = next.launch == trace().gpu_events[before].launch;
  if (inside_replay || trace().runtime_calls[next.launch].end_ns <= start_ns) return;
  gaps_.push_back({start_ns, next.start_ns, length_ns - kQueuedGapNs, event});
}

const Costing& Ledger::CostingOf(RowId call) const {
  return analysis_.costings[analysis_.calls[call].costing];
}

const trace::GpuEvent& Ledger::FirstEventOf(RowId call) const {
  return trace().gpu_events[analysis_.EventsOf(analysis_.calls[call]).front()];
}

const trace::GpuEvent& Ledger::LongestEventOf(RowId call) const {
  return trace().gpu_events[std::ranges::max(
      analysis_.EventsOf(analysis_.calls[call]), {},
      [this](RowId event) { return trace().gpu_events[event].duration_ns(); })];
}

std::optional<double> Ledger::EstimateNs(RowId call) const {
  const std::optional<cost::Estimate>& estimate = CostingOf(call).estimate;
  if (!estimate) return std::nullopt;
  return 1000 * estimate->estimate_us * analysis_.calls[call].share;
}

FindingPlace Ledger::Shorten(RowId call, double target_ns) {
  const std::span<const RowId> events = analysis_.EventsOf(analysis_.calls[call]);
  FindingPlace place{.start_ns = FirstEventOf(call).start_ns, .event = events.front()};
  place.end_ns = place.start_ns;
  for (const RowId event : events) {
    place.end_ns = std::max(place.end_ns, trace().gpu_events[event].end_ns);
  }
  if (!(target_ns < static_cast<double>(left_ns_[call]))) return place;
  const int64_t cut_ns = left_ns_[call] - std::llround(std::max(0.0, target_ns));
  if (cut_ns <= 0) return place;
  left_ns_[call] -= cut_ns;
  const double exposed_share = static_cast<double>(exposed_ns_[call]) /
                               static_cast<double>(analysis_.calls[call].measured_ns);
  place.saving_ns = static_cast<int64_t>(static_cast<double>(cut_ns) * exposed_share);
  return place;
}

}  // namespace tracecost::findings
