#include "tools/replay/cpu/cpu_backend.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <vector>

#include "tools/replay/core/sampler.h"

namespace tracecost::replay {
namespace {

constexpr int64_t kCacheLineBytes = 64;
constexpr int64_t kUsualL2Bytes = 1 << 20;  // For C libraries that can't tell.
constexpr double kUsableMemoryShare = 0.8;
// Thread stacks and the allocator's arenas count against the limit, though they are hardly used.
constexpr int64_t kReserveBytesPerThread = 32 << 20;
constexpr int64_t kReserveBytes = 256 << 20;
constexpr double kLeastRunningShare = 0.9;

// What follows the colon on the first line that starts with `key`.
std::string ProcField(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    const size_t value = line.find_first_not_of(": \t", line.find(':'));
    if (value != std::string::npos) return line.substr(value);
  }
  return {};
}

int64_t ProcBytes(const char* path, std::string_view key) {
  return std::atoll(ProcField(path, key).c_str()) * 1024;
}

int64_t AvailableBytes() {
  int64_t available = ProcBytes("/proc/meminfo", "MemAvailable");
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (int64_t limit = 0; std::ifstream(path) >> limit) available = std::min(available, limit);
  }
  return available;
}

void LimitMemory(int64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur =
      std::min<rlim_t>(limit.rlim_cur, ProcBytes("/proc/self/status", "VmData") + bytes);
  setrlimit(RLIMIT_DATA, &limit);
}

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

class CpuTimer : public Timer {
 public:
  explicit CpuTimer(bool has_one_thread) : has_one_thread_(has_one_thread) {}

  void Synchronize() override {}

  void Launch(Workload& workload, double /*hold_us*/) override {
    const double thread_start = ThreadSeconds();
    const double start = SteadySeconds();
    workload.Run();
    const double returned = SteadySeconds();
    workload.Release();
    const double end = SteadySeconds();
    const double running = ThreadSeconds() - thread_start;
    // A lone thread's own clock tells how long the call would have taken with a core to itself.
    const double call = has_one_thread_ ? std::min(returned - start, running) : returned - start;
    sample_ = {.kernel_us = 1e6 * call,
               .end_to_end_us = 1e6 * (end - start),
               .disturbed = running < kLeastRunningShare * (end - start)};
  }

  Sample Finish() override { return sample_; }

 private:
  bool has_one_thread_;
  Sample sample_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const BackendRequest& request) {
    info_.backend = "cpu";
    info_.device_name = ProcField("/proc/cpuinfo", "model name");
    if (info_.device_name.empty()) info_.device_name = "CPU";
    info_.multiprocessors = request.threads;
    info_.memory_bytes = ProcBytes("/proc/meminfo", "MemTotal");
    info_.usable_bytes =
        request.memory_bytes > 0
            ? request.memory_bytes
            : static_cast<int64_t>(kUsableMemoryShare * static_cast<double>(AvailableBytes()));
    const int64_t l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    info_.l2_bytes = l2_bytes > 0 ? l2_bytes : kUsualL2Bytes;
    // Replacement is not strictly by age, so one cache's worth would leave lines behind.
    info_.flush_bytes = 2 * info_.l2_bytes;
    LimitMemory(info_.usable_bytes + kReserveBytes + kReserveBytesPerThread * request.threads);
  }

  std::unique_ptr<Timer> MakeTimer(const std::string& /*label*/) override {
    return std::make_unique<CpuTimer>(info_.multiprocessors == 1);
  }

  // It reads: memset would bypass the cache, and plain stores leave lines to write back.
  void FlushCache(int64_t bytes) override {
    scratch_.resize(bytes, 1);
    const volatile char* scratch = scratch_.data();
    for (int64_t at = 0; at < bytes; at += kCacheLineBytes) static_cast<void>(scratch[at]);
  }

  bool IsUsable() override { return true; }
  bool is_asynchronous() const override { return false; }
  const BackendInfo& info() const override { return info_; }

 private:
  BackendInfo info_;
  std::vector<char> scratch_;
};

}  // namespace

std::unique_ptr<Backend> OpenCpuBackend(const BackendRequest& request) {
  return std::make_unique<CpuBackend>(request);
}

}  // namespace tracecost::replay
