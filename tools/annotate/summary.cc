#include "tools/annotate/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "tools/analysis/totals.h"
#include "tools/output/units.h"
#include "tracecost/trace/recorded_args.h"

namespace tracecost {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view kShapesRemedy =
    "Profile with record_shapes=True to get FLOPs, bytes and estimates.";
constexpr std::string_view kSourceRemedy =
    "Run with TORCH_LOGS=output_code, and pass that log "
    "with --log.";

struct Part {
  int64_t events = 0;
  int64_t time_ns = 0;

  void Add(const trace::GpuEvent& event) {
    ++events;
    time_ns += event.duration_ns();
  }
};

// GPU events, by what they have or lack.
struct Parts {
  Part with_source;
  Part triton_without_source;
  Part without_launch;
  Part outside_ops;
  Part graph_replays;
  Part without_shapes;
};

class ShapeTest {
 public:
  explicit ShapeTest(const trace::Trace& trace) : trace_(trace) {}

  bool operator()(const trace::Span& op) {
    const auto [answer, is_new] = answers_.try_emplace(op.args);
    if (is_new) answer->second = trace::DecodeArgs(trace_[op.args]).has_inputs;
    return answer->second;
  }

 private:
  const trace::Trace& trace_;
  std::unordered_map<trace::StringId, bool> answers_;
};

bool HasShapes(const trace::Trace& trace) {
  ShapeTest has_shapes(trace);
  return std::ranges::any_of(trace.ops, std::ref(has_shapes));
}

Parts PartsOf(const Analysis& analysis) {
  const trace::Trace& trace = analysis.trace;
  const bool has_shapes = HasShapes(trace);
  Parts parts;
  for (RowId row = 0; row < trace.gpu_events.size(); ++row) {
    const trace::GpuEvent& event = trace.gpu_events[row];
    if (analysis.sources.of_gpu_event[row] != kNoRow) {
      parts.with_source.Add(event);
    } else if (trace[event.name].starts_with("triton_")) {
      parts.triton_without_source.Add(event);
    }
    if (event.is_graph_replay) {
      parts.graph_replays.Add(event);
    } else if (event.op == kNoRow) {
      (event.launch == kNoRow ? parts.without_launch : parts.outside_ops).Add(event);
    } else if (!has_shapes) {
      parts.without_shapes.Add(event);
    }
  }
  return parts;
}

Lines SummarizeGpuTrace(const Analysis& analysis) {
  const trace::Trace& trace = analysis.trace;
  const Totals totals = TotalsOf(analysis);
  const Parts parts = PartsOf(analysis);
  const auto share = [&](int64_t time_ns) {
    return FormatShare(totals.gpu_ns > 0 ? static_cast<double>(time_ns) / totals.gpu_ns : 0);
  };
  Lines lines = {
      fmt::format("{}, {} of GPU time{}", Plural(trace.gpu_events.size(), "GPU event"),
                  FormatNanos(totals.gpu_ns), analysis.device ? " on " + analysis.device->key : ""),
      fmt::format("  {:>6} has an op", share(totals.attributed_ns)),
      fmt::format("  {:>6} has an estimate", share(totals.covered_ns)),
      fmt::format("  {:>6} has a source", share(parts.with_source.time_ns)),
  };
  const auto explain = [&](const Part& part, std::string_view lack, std::string_view remedy) {
    if (part.events == 0) return;
    lines.push_back(fmt::format("{} ({}) {}. {}", Plural(part.events, "GPU event"),
                                share(part.time_ns), lack, remedy));
  };
  explain(parts.without_launch, "with no launch in the trace",
          "Call torch.cuda.synchronize() just before the recording starts.");
  explain(parts.outside_ops, "launched outside any op",
          trace.ops.empty() ? "Profile with ProfilerActivity.CPU too."
                            : "Register such kernels as custom ops, with torch.library.");
  explain(parts.graph_replays, "replayed by graphs, which record no shapes",
          "`report --shapes-from` takes them from an eager run.");
  explain(parts.without_shapes, "of ops with no shapes", kShapesRemedy);
  explain(parts.triton_without_source, "of Triton kernels with no source", kSourceRemedy);
  return lines;
}

Lines SummarizeTraceWithoutGpu(const Analysis& analysis) {
  const trace::Trace& trace = analysis.trace;
  const auto count_calls = [&](auto has) {
    return std::ranges::count_if(analysis.calls,
                                 [&](const Call& call) { return has(analysis.CostOf(call)); });
  };
  Lines lines = {fmt::format(
      "No GPU events. Of {}, {} have FLOPs or bytes, {} an estimate and {} a source.",
      Plural(trace.ops.size(), "op"),
      FormatCount(count_calls([](const CallCost& cost) { return cost.bytes.has_value(); })),
      FormatCount(count_calls([](const CallCost& cost) { return cost.estimate_us.has_value(); })),
      FormatCount(analysis.sources.of_cpu_kernel.size()))};
  if (trace.counters.other_accelerator_events > 0) {
    lines.push_back(fmt::format("Kept {} of another accelerator, with no cost.",
                                Plural(trace.counters.other_accelerator_events, "event")));
  }
  if (trace.ops.empty()) return lines;
  if (!HasShapes(trace)) {
    lines.emplace_back(kShapesRemedy);
  } else if (!analysis.device) {
    lines.emplace_back("Pass --device, such as h100-sxm, to estimate these ops on a GPU.");
  }
  const auto is_compiled = [&](const trace::Span& op) {
    return trace[op.name].find("cpp_fused") != std::string_view::npos;
  };
  if (analysis.sources.of_cpu_kernel.empty() && std::ranges::any_of(trace.ops, is_compiled)) {
    lines.push_back(fmt::format("The compiled kernels have no source. {}", kSourceRemedy));
  }
  return lines;
}

}  // namespace

Lines SummarizeAnnotation(const Analysis& analysis) {
  return analysis.trace.gpu_events.empty() ? SummarizeTraceWithoutGpu(analysis)
                                           : SummarizeGpuTrace(analysis);
}

}  // namespace tracecost
