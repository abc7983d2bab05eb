// How far to trust a trace.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tools/analysis/analysis.h"

namespace tracecost {

// GPU time of the chosen calls. Trace::counters has what concerns the whole trace.
struct Trust {
  struct Gap {
    std::string reason;
    int64_t measured_ns = 0;
  };

  int64_t without_op_ns = 0;
  int64_t without_shapes_ns = 0;      // With an op, but no recorded inputs and no cost.
  int64_t graph_ns = 0;               // Replayed by a CUDA or HIP graph.
  int64_t graph_idle_ns = 0;          // Idle time between the kernels of one replay.
  int64_t without_launch_ns = 0;      // Mostly launched before the recording began.
  int64_t above_peak_ns = 0;          // Faster than the data sheet allows.
  int64_t cached_ns = 0;              // Faster than memory, by no more than the L2 cache explains.
  int64_t lost_kernels = 0;           // In the whole trace: launched, not captured, and never seen.
  std::vector<Gap> without_estimate;  // Longest first.
  std::vector<std::string> warnings;  // What the trace lacks, and what to do about it.
};

Trust TrustOf(const Analysis& analysis, std::span<const RowId> calls);

}  // namespace tracecost
