// The profiler's steps: its `ProfilerStep#N` annotations.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/analysis/context.h"

namespace tracecost {

// On the host's clock. The GPU may run a step's work much later.
struct Step {
  int64_t number = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  uint32_t process = 0;
};

class Steps {
 public:
  explicit Steps(const trace::Trace& trace);

  // By process, then start. Several processes may each have a step of one number.
  const std::vector<Step>& all() const { return steps_; }
  // The distinct numbers, ascending.
  std::vector<int64_t> Numbers() const;

  // A step spans all the threads of its process. Null outside every step.
  const Step* At(const HostPoint& point) const;
  // The step in which the call was launched.
  const Step* Of(const Analysis& analysis, const Call& call) const;

 private:
  const trace::Trace& trace_;
  std::vector<Step> steps_;
};

// The N of `ProfilerStep#N`; nothing for any other name.
std::optional<int64_t> StepNumber(std::string_view annotation);

}  // namespace tracecost
