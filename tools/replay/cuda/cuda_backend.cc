#include "tools/replay/cuda/cuda_backend.h"

#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <stdexcept>
#include <vector>

#include "tools/replay/core/sampler.h"
#include "tools/replay/core/statistics.h"

namespace tracecost::replay {
namespace {

constexpr double kThrottledClockShare = 0.75;  // NVBench's threshold.
constexpr double kUsableDeviceShare = 0.9;
constexpr int kEmptySpans = 15;
constexpr double kEmptySpanHoldUs = 100'000;
constexpr double kEventResolutionUs = 0.032;

void Check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the next launch would report it again.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("CUDA error while ") + doing + ": " +
                           cudaGetErrorString(status));
}

// Releasing can fail only once the context is ruined, when the process is about to end.
struct CudaDeleter {
  void operator()(cudaEvent_t event) const { static_cast<void>(cudaEventDestroy(event)); }
  void operator()(std::byte* memory) const { static_cast<void>(cudaFree(memory)); }
};
using Event = std::unique_ptr<CUevent_st, CudaDeleter>;
using DeviceMemory = std::unique_ptr<std::byte, CudaDeleter>;

Event MakeEvent() {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreate(&event), "creating an event");
  return Event(event);
}

// Host memory that kernels reach by the same address, as unified addressing has it.
template <typename Value>
class Mapped {
 public:
  Mapped() {
    void* memory = nullptr;
    Check(cudaHostAlloc(&memory, sizeof(Value), cudaHostAllocMapped), "mapping host memory");
    value_ = new (memory) Value();
  }
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { static_cast<void>(cudaFreeHost(value_)); }

  Value* address() const { return value_; }
  Value Load() const { return *static_cast<volatile Value*>(value_); }
  void Store(Value value) { *static_cast<volatile Value*>(value_) = value; }

 private:
  Value* value_;
};

class NvtxRange {
 public:
  explicit NvtxRange(const std::string& label) { nvtxRangePushA(label.c_str()); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() { nvtxRangePop(); }
};

// Our runtime is linked statically, beside PyTorch's: tell both.
void UseGpu(int gpu) {
  Check(cudaSetDevice(gpu), "selecting the GPU");
  c10::cuda::set_device(static_cast<c10::DeviceIndex>(gpu));
}

// What the timers of one GPU have in common.
struct SharedTimerState {
  std::mutex mutex;
  std::vector<c10::cuda::CUDAStream> idle_streams;
  Mapped<int> gate_open;
  double rated_mhz = 0;
  double empty_span_us = 0;  // Between two events with nothing in between.

  void SetGate(bool open) {
    const std::lock_guard lock(mutex);
    gate_open.Store(open ? 1 : 0);
  }

  // Streams are used again, since PyTorch keeps freed memory and a cuBLAS workspace for each.
  c10::cuda::CUDAStream TakeStream() {
    const std::lock_guard lock(mutex);
    if (idle_streams.empty()) return c10::cuda::getStreamFromPool();
    const c10::cuda::CUDAStream stream = idle_streams.back();
    idle_streams.pop_back();
    return stream;
  }

  void GiveBack(c10::cuda::CUDAStream stream) {
    const std::lock_guard lock(mutex);
    idle_streams.push_back(stream);
  }
};

class CudaTimer : public Timer {
 public:
  CudaTimer(SharedTimerState& shared, std::string label)
      : shared_(shared), label_(std::move(label)), stream_(shared.TakeStream()) {
    c10::cuda::setCurrentCUDAStream(stream_);
  }

  // After a failed Launch, a hold may still be running, and may write to `expired_`.
  ~CudaTimer() override {
    shared_.SetGate(true);
    static_cast<void>(cudaStreamSynchronize(stream_));
    shared_.GiveBack(stream_);
  }

  void Synchronize() override { Check(cudaStreamSynchronize(stream_), "running the op"); }

  void Launch(Workload& workload, double hold_us) override {
    expired_.Store(0);
    if (hold_us > 0) {
      shared_.SetGate(false);
      Check(QueueHold(shared_.gate_open.address(), expired_.address(),
                      static_cast<uint64_t>(hold_us * 1000), stream_),
            "holding the stream");
    }
    const NvtxRange range(label_);
    Check(cudaEventRecord(start_.get(), stream_), "recording an event");
    const double called = SteadySeconds();
    workload.Run();
    Check(cudaEventRecord(stop_.get(), stream_), "recording an event");
    // The allocator hands the memory out again only to later work on this stream.
    workload.Release();
    if (hold_us == 0) Synchronize();
    end_to_end_us_ = 1e6 * (SteadySeconds() - called);
    Check(QueueClockProbe(megahertz_.address(), stream_), "probing the clock");
  }

  Sample Finish() override {
    shared_.SetGate(true);
    Synchronize();
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the events");
    const double megahertz = megahertz_.Load();
    return {.kernel_us = std::max(1e3 * milliseconds - shared_.empty_span_us, kEventResolutionUs),
            .end_to_end_us = end_to_end_us_,
            .clock_mhz = megahertz,
            .disturbed = megahertz < kThrottledClockShare * shared_.rated_mhz,
            .hold_expired = expired_.Load() != 0};
  }

 private:
  SharedTimerState& shared_;
  std::string label_;
  c10::cuda::CUDAStream stream_;
  Event start_ = MakeEvent();
  Event stop_ = MakeEvent();
  Mapped<int> expired_;
  Mapped<float> megahertz_;
  double end_to_end_us_ = 0;
};

class NoWork : public Workload {
 public:
  void Prepare() override {}
  void Run() override {}
  void Release() override {}
};

class CudaBackend : public Backend {
 public:
  explicit CudaBackend(const BackendRequest& request) : gpu_(request.gpu) {
    cudaDeviceProp properties{};
    Check(cudaGetDeviceProperties(&properties, gpu_), "describing the GPU");
    int kilohertz = 0;
    Check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, gpu_), "describing the GPU");
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    Check(cudaMemGetInfo(&free_bytes, &total_bytes), "describing the GPU");

    info_ = {.backend = "cuda",
             .device_name = properties.name,
             .compute_major = properties.major,
             .compute_minor = properties.minor,
             .multiprocessors = properties.multiProcessorCount,
             .memory_bytes = static_cast<int64_t>(total_bytes),
             .usable_bytes =
                 request.memory_bytes > 0
                     ? request.memory_bytes
                     : static_cast<int64_t>(kUsableDeviceShare * static_cast<double>(free_bytes)),
             .l2_bytes = properties.l2CacheSize,
             .flush_bytes = int64_t{2} * properties.l2CacheSize};
    shared_.rated_mhz = kilohertz / 1e3;
    shared_.empty_span_us = TimeEmptySpan();
  }

  std::unique_ptr<Timer> MakeTimer(const std::string& label) override {
    UseGpu(gpu_);
    return std::make_unique<CudaTimer>(shared_, label);
  }

  // It reads, since a memset would leave dirty lines for the op to write back.
  void FlushCache(int64_t bytes) override {
    const NvtxRange range("L2 flush");
    cudaStream_t stream = c10::cuda::getCurrentCUDAStream().stream();
    if (bytes > scratch_bytes_) {
      void* memory = nullptr;
      Check(cudaMalloc(&memory, bytes), "allocating the flush buffer");
      scratch_.reset(static_cast<std::byte*>(memory));
      Check(cudaMemsetAsync(memory, 0, bytes, stream), "clearing the flush buffer");
      scratch_bytes_ = bytes;
    }
    Check(QueueRead(scratch_.get(), bytes, stream), "flushing L2");
    Check(cudaStreamSynchronize(stream), "flushing L2");
  }

  bool IsUsable() override { return cudaDeviceSynchronize() == cudaSuccess; }
  bool is_asynchronous() const override { return true; }
  const BackendInfo& info() const override { return info_; }

 private:
  double TimeEmptySpan() {
    CudaTimer timer(shared_, "empty span");
    NoWork nothing;
    // Loading a kernel waits for running ones, so load the probe before anything is held.
    timer.Launch(nothing, 0);
    timer.Finish();
    std::vector<Sample> spans;
    for (int span = 0; span < kEmptySpans; ++span) {
      timer.Launch(nothing, kEmptySpanHoldUs);
      spans.push_back(timer.Finish());
    }
    return Summarize(spans).median_us;
  }

  int gpu_;
  BackendInfo info_;
  SharedTimerState shared_;
  DeviceMemory scratch_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace

std::string WhyNoCudaDevice() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return std::string("CUDA finds no GPU: ") + cudaGetErrorString(status);
  if (count == 0) return "CUDA finds no GPU";
  if (c10::cuda::device_count() == 0) return "this PyTorch can't use the GPU's driver";
  return {};
}

std::unique_ptr<Backend> OpenCudaBackend(const BackendRequest& request) {
  const int count = static_cast<unsigned char>(c10::cuda::device_count());
  if (request.gpu >= count) {
    throw std::runtime_error("there is no GPU " + std::to_string(request.gpu) + ": this host has " +
                             std::to_string(count) + ", counted from 0");
  }
  UseGpu(request.gpu);
  return std::make_unique<CudaBackend>(request);
}

void RunRowwiseLookup(const RowwiseLookup& lookup) {
  Check(QueueRowwiseLookup(lookup, c10::cuda::getCurrentCUDAStream().stream()),
        "launching the lookup");
}

}  // namespace tracecost::replay
