#include "tools/replay/core/sampler.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include "tools/replay/core/statistics.h"

namespace tracecost::replay {
namespace {

// A device with a clock of its own, whose calls take what `script` says. It keeps a log: Prepare,
// Flush, Run, or Held run.
class FakeDevice : public Backend {
 public:
  std::function<Sample(int call, bool held)> script = [](int, bool) {
    return Sample{.kernel_us = 1000, .end_to_end_us = 1010};
  };
  bool asynchronous = false;
  std::string log;
  std::set<std::thread::id> threads;
  int64_t flushed_bytes = 0;

  Timing Run(const SamplingOptions& options) {
    return Measure(
        *this, "fake", options,
        {[this] { return std::make_unique<Work>(*this); }, [] {}, [this] { return seconds_; }});
  }

  std::unique_ptr<Timer> MakeTimer(const std::string& /*label*/) override {
    return std::make_unique<FakeTimer>(*this);
  }
  void FlushCache(int64_t bytes) override {
    flushed_bytes = bytes;
    log += 'F';
  }
  bool IsUsable() override { return true; }
  bool is_asynchronous() const override { return asynchronous; }
  const BackendInfo& info() const override { return info_; }

 private:
  struct Work : Workload {
    explicit Work(FakeDevice& owner) : device(owner) {}
    void Prepare() override {
      const std::lock_guard lock(device.mutex_);
      device.log += 'P';
    }
    void Run() override {}
    void Release() override {}
    FakeDevice& device;
  };

  struct FakeTimer : Timer {
    explicit FakeTimer(FakeDevice& owner) : device(owner) {}
    void Synchronize() override {}
    void Launch(Workload& /*workload*/, double hold_us) override {
      const std::lock_guard lock(device.mutex_);
      device.log += hold_us > 0 ? 'H' : 'R';
      device.threads.insert(std::this_thread::get_id());
      sample = device.script(device.calls_++, hold_us > 0);
      device.seconds_ += sample.kernel_us / 1e6;
    }
    Sample Finish() override { return sample; }
    FakeDevice& device;
    Sample sample;
  };

  BackendInfo info_{.flush_bytes = 4096};
  std::mutex mutex_;
  int calls_ = 0;
  double seconds_ = 0;
};

TEST_CASE("given counts are kept to, with a flush between preparing and running") {
  FakeDevice device;
  device.script = [](int call, bool) {
    return Sample{.kernel_us = call < 2 ? 900.0 : 10.0 * call};
  };
  const Timing timing = device.Run({.warmup = 2, .iterations = 3});
  CHECK(device.log == "PFRPFRPFRPFRPFR");
  CHECK(device.flushed_bytes == 4096);
  CHECK(timing.samples == 3);
  CHECK(timing.median_us == 30);
  CHECK(timing.min_us == 20);
  CHECK(timing.spread == doctest::Approx((35.0 - 25) / 30));
  CHECK(timing.stopped == StopCause::kCount);
}

TEST_CASE("a flush of no bytes leaves caches warm") {
  FakeDevice device;
  device.Run({.warmup = 0, .iterations = 2, .flush_bytes = 0});
  CHECK(device.log == "PRPR");
}

TEST_CASE("steady times stop early, and noisy ones when the time is up") {
  FakeDevice steady;
  const Timing quick = steady.Run({.seconds = 1});
  CHECK(quick.stopped == StopCause::kStable);
  CHECK(quick.samples < 30);
  CHECK(quick.end_to_end_us == 1010);

  FakeDevice noisy;
  noisy.script = [](int call, bool) { return Sample{.kernel_us = 5000.0 + call % 11 * 1000}; };
  const Timing slow = noisy.Run({.seconds = 1});
  CHECK(slow.stopped == StopCause::kTime);
  CHECK(slow.samples == doctest::Approx(100).epsilon(0.05));
}

TEST_CASE("a very long first call is the only one, unless it may have been loading code") {
  const auto script = [](int call, bool) { return Sample{.kernel_us = call == 0 ? 5e6 : 1000}; };
  FakeDevice cpu;
  cpu.script = script;
  CHECK(cpu.Run({}).median_us == 5e6);
  CHECK(cpu.log == "PFR");

  FakeDevice gpu;
  gpu.script = script;
  gpu.asynchronous = true;
  CHECK(gpu.Run({}).median_us == 1000);
}

TEST_CASE("kernel time is of held streams, and end-to-end time of free ones") {
  FakeDevice device;
  device.asynchronous = true;
  device.script = [](int, bool held) {
    return held ? Sample{.kernel_us = 4, .end_to_end_us = 1} : Sample{9, 15};
  };
  const Timing timing = device.Run({.warmup = 1, .iterations = 2, .flush_bytes = 0});
  CHECK(device.log.starts_with("PRPHPHPR"));
  CHECK(timing.median_us == 4);
  CHECK(timing.end_to_end_us == 15);
  CHECK(timing.launch_excluded);
}

TEST_CASE("an op that waits for its stream is timed without a hold") {
  FakeDevice device;
  device.asynchronous = true;
  device.script = [](int, bool held) {
    return Sample{.kernel_us = held ? 1e5 : 9, .hold_expired = held};
  };
  const Timing timing = device.Run({.warmup = 0, .iterations = 2, .flush_bytes = 0});
  CHECK(device.log == "PHPHPRPR");
  CHECK(timing.mean_us == 9);
  CHECK_FALSE(timing.launch_excluded);
}

TEST_CASE("one expired hold costs only its sample") {
  FakeDevice device;
  device.asynchronous = true;
  device.script = [](int call, bool) {
    return Sample{.kernel_us = call == 0 ? 1e5 : 9, .hold_expired = call == 0};
  };
  const Timing timing = device.Run({.warmup = 0, .iterations = 2});
  CHECK(timing.mean_us == 9);
  CHECK(timing.launch_excluded);
}

TEST_CASE("each stream has a thread, and all are prepared before the one flush") {
  FakeDevice device;
  device.script = [](int call, bool) { return Sample{10.0 + call % 3, 20.0 + call % 3}; };
  const Timing timing = device.Run({.warmup = 0, .iterations = 2, .streams = 3});
  CHECK(device.log == "PPPFRRRPPPFRRR");
  CHECK(device.threads.size() == 3);
  CHECK(timing.median_us == doctest::Approx(11));
  CHECK(timing.end_to_end_us == 22);
}

TEST_CASE("a failure on any stream ends the measurement") {
  FakeDevice device;
  device.script = [](int call, bool) {
    if (call == 4) throw std::runtime_error("broken");
    return Sample{.kernel_us = 1};
  };
  CHECK_THROWS_WITH(device.Run({.iterations = 9, .streams = 3}), "broken");
}

TEST_CASE("disturbed samples are dropped, unless they are nearly all") {
  const Sample calm{.kernel_us = 10};
  const Sample throttled{.kernel_us = 20, .disturbed = true};
  const Timing some = Summarize({calm, throttled, calm, throttled, calm, throttled, throttled});
  CHECK(some.mean_us == 10);
  CHECK(some.samples == 3);
  CHECK(some.dropped == 4);

  const Timing most = Summarize({calm, throttled, throttled});
  CHECK(most.median_us == 20);
  CHECK(most.dropped == 0);
}

}  // namespace
}  // namespace tracecost::replay
