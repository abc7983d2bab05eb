// Where the GPU's wall time went, as unions of intervals over all streams and devices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "tools/analysis/analysis.h"

namespace tracecost {

// compute + exposed_comm + exposed_memcpy + idle = span. All are 0 without GPU events.
struct Timeline {
  int64_t start_ns = 0;
  int64_t span_ns = 0;            // From the first GPU event to the last.
  int64_t compute_ns = 0;         // Memsets, and kernels that are not communication.
  int64_t comm_ns = 0;            // Whether or not compute hides it.
  int64_t exposed_comm_ns = 0;    // With no compute beside it.
  int64_t exposed_memcpy_ns = 0;  // With neither beside it.
  int64_t idle_ns = 0;
};

// The length of a union of intervals that arrive in order of their starts.
class IntervalUnion {
 public:
  // Returns the part of the interval that is new.
  int64_t Add(int64_t start_ns, int64_t end_ns) {
    const int64_t added_ns = std::max<int64_t>(0, end_ns - std::max(start_ns, end_ns_));
    end_ns_ = std::max(end_ns_, end_ns);
    length_ns_ += added_ns;
    return added_ns;
  }

  int64_t length_ns() const { return length_ns_; }
  int64_t end_ns() const { return end_ns_; }

 private:
  int64_t length_ns_ = 0;
  int64_t end_ns_ = std::numeric_limits<int64_t>::min();
};

// The GPU events of `calls` (into Analysis::calls) by start, less those with a bad start.
std::vector<RowId> TimedEventsOf(const Analysis& analysis, std::span<const RowId> calls);

Timeline TimelineOf(const Analysis& analysis);
Timeline TimelineOf(const Analysis& analysis, std::span<const RowId> calls);

}  // namespace tracecost
