// The flags that `replay` and `bench` share.
#pragma once

#include <optional>
#include <string>

#include "tools/cli/command.h"
#include "tools/measure/worker.h"

namespace tracecost {

// --backend, --gpu, --warmup, --iters, --flush-mb, --streams, ...
struct TimerFlags {
  std::string backend;
  std::optional<int64_t> gpu;
  std::optional<int64_t> warmup;
  std::optional<int64_t> iterations;
  std::optional<double> sample_seconds;
  std::optional<double> flush_megabytes;
  std::optional<int64_t> streams;
  std::optional<double> timeout_seconds;
  std::optional<double> memory_gigabytes;

  void AddTo(Command& command);
  // Starts tracecost-replay. `threads` is --threads, for the CPU backend.
  measure::Worker StartWorker(int threads) const;
};

}  // namespace tracecost
