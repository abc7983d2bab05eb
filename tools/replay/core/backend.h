// The seam between measuring and hardware.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tools/replay/core/job.h"

namespace tracecost::replay {

// Something to time. It is made, used and destroyed on one thread.
class Workload {
 public:
  virtual ~Workload() = default;
  // Untimed: restores what the last run changed, and sets up the next.
  virtual void Prepare() = 0;
  virtual void Run() = 0;
  // Drops the results. It counts end to end, but is no part of the kernel time.
  virtual void Release() = 0;
};

struct Sample {
  double kernel_us = 0;
  double end_to_end_us = 0;  // Meaningless if the stream was held.
  double clock_mhz = 0;
  bool disturbed = false;     // The device was throttled, or the thread preempted.
  bool hold_expired = false;  // The workload waits for its stream, so that can't be held.
};

// A stream and its clock. It is made and used on one thread, whose work then goes to that stream.
class Timer {
 public:
  virtual ~Timer() = default;
  virtual void Synchronize() = 0;
  // Runs the workload once. With `hold_us` above 0, its stream starts on the work only at Finish,
  // or after that long, which keeps launch delay out of the span.
  virtual void Launch(Workload& workload, double hold_us) = 0;
  // All timers Launch before any is told to Finish, and the first Finish lets all streams go.
  virtual Sample Finish() = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;
  // `label` names the ranges that a profiler shows.
  virtual std::unique_ptr<Timer> MakeTimer(const std::string& label) = 0;
  // Goes through `bytes` of scratch memory, and waits until that is done.
  virtual void FlushCache(int64_t bytes) = 0;
  // False once an error has ruined the device's context.
  virtual bool IsUsable() = 0;

  // Work runs behind the host's back: streams can be held, and first calls load code.
  virtual bool is_asynchronous() const = 0;
  virtual const BackendInfo& info() const = 0;
};

}  // namespace tracecost::replay
