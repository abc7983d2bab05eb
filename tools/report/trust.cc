#include "tools/report/trust.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "tools/analysis/timeline.h"
#include "tools/output/kernel_name.h"
#include "tools/output/units.h"
#include "tools/report/infer/captures.h"
#include "tools/report/throughput.h"
#include "tools/report/views/views.h"
#include "tracecost/trace/recorded_args.h"

namespace tracecost {
namespace {

// A lack that touches less of the GPU time than this is stated, but is no warning.
constexpr double kWarningShare = 0.25;

// Whether a call that beat its bound can have done so by finding its data in L2.
bool CacheExplains(const cost::Device& device, const cost::Work& work, const Call& call) {
  if (work.category == cost::Category::kCollective) return false;
  if (std::holds_alternative<cost::TransferShape>(work.shape)) return false;
  const double seconds = static_cast<double>(call.measured_ns) / call.share / 1e9;
  const std::optional<double> peak = PeakFlopsFor(device, work);
  if (peak && work.flops.value_or(0) > *peak * seconds) return false;
  return work.bytes - device.l2_bytes <= device.memory_bytes_per_second * seconds;
}

int64_t GraphIdleNs(const Analysis& analysis, std::span<const RowId> calls) {
  IntervalUnion busy;
  RowId last_launch = kNoRow;
  int64_t idle_ns = 0;
  for (const RowId row : TimedEventsOf(analysis, calls)) {
    const trace::GpuEvent& event = analysis.trace.gpu_events[row];
    if (event.is_graph_replay && last_launch != kNoRow && event.launch == last_launch) {
      idle_ns += std::max<int64_t>(0, event.start_ns - busy.end_ns());
    }
    if (event.end_ns >= busy.end_ns()) last_launch = event.launch;
    busy.Add(event.start_ns, event.end_ns);
  }
  return idle_ns;
}

int64_t LostKernels(const trace::Trace& trace) {
  auto lost = static_cast<int64_t>(trace.counters.launches_without_gpu_event);
  if (lost == 0) return 0;
  for (const Capture& capture : CapturesOf(trace, false)) {
    lost -= std::ranges::count(capture, trace::GpuKind::kKernel, &CapturedLaunch::kind);
  }
  return std::max<int64_t>(lost, 0);
}

class TrustTally {
 public:
  explicit TrustTally(const Analysis& analysis) : analysis_(analysis) {}

  void Add(const Call& call) {
    const Costing& costing = analysis_.costings[call.costing];
    const int64_t ns = call.measured_ns;
    gpu_ns_ += ns;
    if (!costing.estimate) unpriced_ns_[call.costing] += ns;
    if (call.op == kNoRow) trust_.without_op_ns += ns;
    const bool is_replayed = GraphLaunchOf(analysis_, call) != trace::StringId::kEmpty;
    if (is_replayed) {
      trust_.graph_ns += ns;
      if (!call.is_inferred() && !costing.work) bare_graph_ns_ += ns;
    } else if (call.op != kNoRow && HasInputs(analysis_.trace.ops[call.op].args)) {
      any_inputs_ = true;
    } else if (call.op != kNoRow && !costing.work) {
      trust_.without_shapes_ns += ns;
      any_without_shapes_ = true;
    }
    for (const RowId row : analysis_.EventsOf(call)) {
      const trace::GpuEvent& event = analysis_.trace.gpu_events[row];
      if (event.launch == kNoRow && call.op == kNoRow)
        trust_.without_launch_ns += event.duration_ns();
    }
    CheckPeak(call, costing);
  }

  Trust Finish(std::span<const RowId> calls) {
    if (trust_.graph_ns > 0) trust_.graph_idle_ns = GraphIdleNs(analysis_, calls);
    trust_.lost_kernels = LostKernels(analysis_.trace);
    ListGaps();
    WarnOfLacks();
    WarnOfPeak();
    return std::move(trust_);
  }

 private:
  bool HasInputs(trace::StringId args) {
    const auto [known, is_new] = has_inputs_.try_emplace(args);
    if (is_new) known->second = trace::DecodeArgs(analysis_.trace[args]).has_inputs;
    return known->second;
  }

  void CheckPeak(const Call& call, const Costing& costing) {
    if (!costing.estimate || !costing.work || !analysis_.device || call.measured_ns == 0) return;
    const double ratio = costing.estimate->bound_us * call.share / ToMicros(call.measured_ns);
    if (ratio <= 1) return;
    if (CacheExplains(*analysis_.device, *costing.work, call)) {
      trust_.cached_ns += call.measured_ns;
      return;
    }
    trust_.above_peak_ns += call.measured_ns;
    ++above_peak_calls_;
    if (ratio > worst_ratio_) {
      worst_ratio_ = ratio;
      worst_call_ = &call;
    }
  }

  void ListGaps() {
    std::map<std::string_view, int64_t> by_reason;
    for (const auto& [costing, ns] : unpriced_ns_)
      by_reason[analysis_.costings[costing].reason] += ns;
    for (const auto& [reason, ns] : by_reason) {
      trust_.without_estimate.push_back({std::string(reason), ns});
    }
    std::ranges::stable_sort(trust_.without_estimate, std::greater(), &Trust::Gap::measured_ns);
  }

  void WarnOfLacks() {
    const trace::Trace& trace = analysis_.trace;
    std::vector<std::string>& warnings = trust_.warnings;
    const auto is_much = [&](int64_t ns) { return ns > kWarningShare * gpu_ns_; };
    const auto share = [&](int64_t ns) { return FormatShare(static_cast<double>(ns) / gpu_ns_); };
    if (trace.gpu_events.empty()) {
      warnings.push_back(fmt::format("The trace has no GPU events, so no GPU time is measured: {}.",
                                     trace.counters.other_accelerator_events > 0
                                         ? "another accelerator's events are not costed"
                                     : trace.counters.is_cut_off
                                         ? "they come last in the file, which is cut off"
                                         : "profile with ProfilerActivity.CUDA"));
    } else if (trace.ops.empty()) {
      warnings.emplace_back(
          "The trace has no CPU ops, so kernels have no op or shapes: add ProfilerActivity.CPU.");
    }
    if (any_without_shapes_ && !any_inputs_) {
      warnings.emplace_back(
          "The ops have no shapes, so they have no estimates: profile with record_shapes=True.");
    } else if (is_much(trust_.without_shapes_ns)) {
      warnings.push_back(
          fmt::format("{} of GPU time is in ops with no shapes: profile with record_shapes=True.",
                      share(trust_.without_shapes_ns)));
    }
    if (is_much(bare_graph_ns_)) {
      warnings.push_back(
          fmt::format("{} of GPU time is in graph replays, which record no ops or shapes: give "
                      "--shapes-from a trace of an eager or capture run.",
                      share(bare_graph_ns_)));
    }
  }

  void WarnOfPeak() {
    if (worst_call_ == nullptr) return;
    const bool is_bound = analysis_.costings[worst_call_->costing].work->upper_bound;
    trust_.warnings.push_back(fmt::format(
        "{} ran above the peak of {}, {} by {}: {}.", Plural(above_peak_calls_, "call"),
        analysis_.device->key,
        ShortKernelName(OpLabel(analysis_, *worst_call_).Text(analysis_.trace)),
        FormatRatio(worst_ratio_),
        is_bound ? "its work depends on data that was not recorded, and was counted at its most"
                 : "the device, the recorded time or the counted work is wrong"));
  }

  const Analysis& analysis_;
  Trust trust_;
  int64_t gpu_ns_ = 0;
  int64_t bare_graph_ns_ = 0;
  bool any_inputs_ = false;
  bool any_without_shapes_ = false;
  int64_t above_peak_calls_ = 0;
  double worst_ratio_ = 0;
  const Call* worst_call_ = nullptr;
  std::unordered_map<RowId, int64_t> unpriced_ns_;  // By costing.
  std::unordered_map<trace::StringId, bool> has_inputs_;
};

}  // namespace

Trust TrustOf(const Analysis& analysis, std::span<const RowId> calls) {
  TrustTally tally(analysis);
  for (const RowId call : calls) tally.Add(analysis.calls[call]);
  return tally.Finish(calls);
}

}  // namespace tracecost
