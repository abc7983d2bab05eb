#include "tools/replay/core/sampler.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "tools/replay/core/lanes.h"
#include "tools/replay/core/statistics.h"

namespace tracecost::replay {
namespace {

constexpr int kWarmUpCalls = 3;
constexpr int kEndToEndCalls = 9;
constexpr double kSideShare = 0.25;  // Of the time, for warming up and again for end-to-end calls.
constexpr size_t kMostSamples = 10'000;
// Ten samples in a row can agree by luck, while clocks are still ramping up.
constexpr double kShortestSamplingSeconds = 0.02;
// Far above any launch delay, and short enough to waste on an op that waits for its stream.
constexpr double kHoldUs = 100'000;
constexpr int kExpiriesToStopHolding = 2;

class Sampler {
 public:
  Sampler(Backend& backend, const SamplingOptions& options, const SamplerHooks& hooks)
      : backend_(backend),
        options_(options),
        hooks_(hooks),
        holding_(backend.is_asynchronous()),
        streams_(options.streams),
        lanes_(options.streams) {}

  ~Sampler() {
    lanes_.Run([&](int lane) { streams_[lane].workload.reset(); });
  }

  Timing Run(const std::string& label) {
    lanes_.Run([&](int lane) {
      streams_[lane].timer = backend_.MakeTimer(label);
      streams_[lane].workload = hooks_.make_workload();
    });
    hooks_.heartbeat();
    const StopCause stopped = WarmUp() ? TakeSamples() : StopCause::kTime;
    Timing timing = Summarize(samples_);
    timing.stopped = stopped;
    timing.launch_excluded = holding_;
    if (holding_) timing.end_to_end_us = TimeEndToEnd();
    return timing;
  }

 private:
  struct Stream {
    std::unique_ptr<Timer> timer;
    std::unique_ptr<Workload> workload;
    Sample sample;
  };

  // False if one call is all there is time for, and serves as the sample.
  bool WarmUp() {
    if (options_.warmup >= 0) {
      for (int call = 0; call < options_.warmup; ++call) Round(false);
      return true;
    }
    const Sample first = Round(false);
    if (!backend_.is_asynchronous() && options_.iterations == 0 &&
        first.kernel_us > 1e6 * std::max(options_.seconds, 1.0)) {
      samples_.push_back(first);
      return false;
    }
    const double deadline = hooks_.now() + kSideShare * options_.seconds - first.kernel_us / 1e6;
    for (int call = 1; call < kWarmUpCalls && hooks_.now() < deadline; ++call) Round(false);
    return true;
  }

  StopCause TakeSamples() {
    const double start = hooks_.now();
    size_t next_check = 0;
    while (true) {
      AddSample();
      if (options_.iterations > 0) {
        if (samples_.size() == static_cast<size_t>(options_.iterations)) return StopCause::kCount;
        continue;
      }
      const double elapsed = hooks_.now() - start;
      if (elapsed >= kShortestSamplingSeconds && samples_.size() >= next_check) {
        if (HasStableMedian(samples_)) return StopCause::kStable;
        next_check = samples_.size() + samples_.size() / 8;
      }
      if (samples_.size() == kMostSamples) {
        return HasStableMedian(samples_) ? StopCause::kStable : StopCause::kCount;
      }
      if (elapsed >= options_.seconds) return StopCause::kTime;
    }
  }

  void AddSample() {
    Sample sample = Round(holding_);
    for (int expiries = 1; sample.hold_expired; ++expiries) {
      if (expiries == kExpiriesToStopHolding) {
        holding_ = false;
        samples_.clear();
      }
      sample = Round(holding_);
    }
    samples_.push_back(sample);
  }

  double TimeEndToEnd() {
    const double deadline = hooks_.now() + kSideShare * options_.seconds;
    std::vector<Sample> calls;
    do {
      calls.push_back(Round(false));
    } while (calls.size() < kEndToEndCalls && hooks_.now() < deadline);
    return Summarize(calls).end_to_end_us;
  }

  Sample Round(bool hold) {
    lanes_.Run([&](int lane) {
      streams_[lane].workload->Prepare();
      streams_[lane].timer->Synchronize();
    });
    const int64_t flush_bytes = options_.FlushBytes(backend_.info().flush_bytes);
    if (flush_bytes > 0) backend_.FlushCache(flush_bytes);
    lanes_.Run([&](int lane) {
      streams_[lane].timer->Launch(*streams_[lane].workload, hold ? kHoldUs : 0);
    });
    lanes_.Run([&](int lane) { streams_[lane].sample = streams_[lane].timer->Finish(); });
    hooks_.heartbeat();
    return Combined();
  }

  Sample Combined() const {
    Sample all;
    const auto count = static_cast<double>(streams_.size());
    for (const Stream& stream : streams_) {
      all.kernel_us += stream.sample.kernel_us / count;
      all.clock_mhz += stream.sample.clock_mhz / count;
      all.end_to_end_us = std::max(all.end_to_end_us, stream.sample.end_to_end_us);
      all.disturbed |= stream.sample.disturbed;
      all.hold_expired |= stream.sample.hold_expired;
    }
    return all;
  }

  Backend& backend_;
  const SamplingOptions& options_;
  const SamplerHooks& hooks_;
  bool holding_;
  std::vector<Sample> samples_;
  std::vector<Stream> streams_;
  Lanes lanes_;
};

}  // namespace

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Timing Measure(Backend& backend, const std::string& label, const SamplingOptions& options,
               const SamplerHooks& hooks) {
  return Sampler(backend, options, hooks).Run(label);
}

}  // namespace tracecost::replay
