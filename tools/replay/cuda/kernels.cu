#include <cuda_fp16.h>

#include "tools/replay/core/rowwise.h"
#include "tools/replay/cuda/kernels.h"

namespace tracecost::replay {
namespace {

constexpr int kBlockThreads = 256;
// The global timer ticks once a microsecond before Hopper, so this gives the clock within 2%.
constexpr uint64_t kProbeNs = 50'000;

__device__ uint64_t GlobalNanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ int64_t ThreadNumber() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

unsigned BlocksFor(int64_t threads) {
  return static_cast<unsigned>((threads + kBlockThreads - 1) / kBlockThreads);
}

__global__ void Hold(const volatile int* open, int* expired, uint64_t limit_ns) {
  const uint64_t start = GlobalNanoseconds();
  while (*open == 0) {
    if (GlobalNanoseconds() - start > limit_ns) {
      *expired = 1;
      return;
    }
  }
}

__global__ void ProbeClock(float* megahertz) {
  const uint64_t start = GlobalNanoseconds();
  const long long first_cycle = clock64();
  uint64_t elapsed = 0;
  while (elapsed < kProbeNs) elapsed = GlobalNanoseconds() - start;
  *megahertz = 1e3F * static_cast<float>(clock64() - first_cycle) / static_cast<float>(elapsed);
}

__global__ void Read(uint4* zeros, int64_t count) {
  const int64_t at = ThreadNumber();
  if (at >= count) return;
  const uint4 value = zeros[at];
  // Never true, which the compiler can't know: the load stays.
  if ((value.x | value.y | value.z | value.w) != 0) zeros[at] = uint4{};
}

// A thread sums one word of a bag's rows, so that a warp reads each row in one piece.
template <int kBits>
__global__ void LookUpRowwise(RowwiseLookup lookup) {
  constexpr int kPerWord = kRowwiseWordBits / kBits;
  const int64_t words = lookup.width / kPerWord;
  const int64_t row_words = RowwiseRowBytes(lookup.width, kBits) / sizeof(uint32_t);
  const int64_t bag = ThreadNumber() / words;
  const int64_t word = ThreadNumber() % words;
  if (bag >= lookup.bags) return;

  float sums[kPerWord] = {};
  for (int64_t at = bag * lookup.bag_length; at < (bag + 1) * lookup.bag_length; ++at) {
    const uint32_t* row =
        static_cast<const uint32_t*>(lookup.table) + lookup.indices[at] * row_words;
    const float2 scale_and_bias =
        kBits == 8 ? make_float2(__uint_as_float(row[words]), __uint_as_float(row[words + 1]))
                   : __half22float2(*reinterpret_cast<const __half2*>(row + words));
    const float weight = lookup.weights == nullptr ? 1.0F : lookup.weights[at];
    const uint32_t packed = row[word];
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      const auto level = static_cast<float>((packed >> (i * kBits)) & ((1U << kBits) - 1));
      sums[i] += weight * (level * scale_and_bias.x + scale_and_bias.y);
    }
  }

  auto* output = reinterpret_cast<float4*>(lookup.output + bag * lookup.width + word * kPerWord);
#pragma unroll
  for (int i = 0; i < kPerWord; i += 4) {
    output[i / 4] = make_float4(sums[i] * lookup.factor, sums[i + 1] * lookup.factor,
                                sums[i + 2] * lookup.factor, sums[i + 3] * lookup.factor);
  }
}

}  // namespace

cudaError_t QueueHold(const volatile int* open, int* expired, uint64_t limit_ns,
                      cudaStream_t stream) {
  Hold<<<1, 1, 0, stream>>>(open, expired, limit_ns);
  return cudaGetLastError();
}

cudaError_t QueueClockProbe(float* megahertz, cudaStream_t stream) {
  ProbeClock<<<1, 1, 0, stream>>>(megahertz);
  return cudaGetLastError();
}

cudaError_t QueueRead(void* zeros, int64_t bytes, cudaStream_t stream) {
  const int64_t count = bytes / static_cast<int64_t>(sizeof(uint4));
  if (count == 0) return cudaSuccess;
  Read<<<BlocksFor(count), kBlockThreads, 0, stream>>>(static_cast<uint4*>(zeros), count);
  return cudaGetLastError();
}

cudaError_t QueueRowwiseLookup(const RowwiseLookup& lookup, cudaStream_t stream) {
  const unsigned blocks = BlocksFor(lookup.bags * (lookup.width * lookup.bits / kRowwiseWordBits));
  if (lookup.bits == 8) {
    LookUpRowwise<8><<<blocks, kBlockThreads, 0, stream>>>(lookup);
  } else if (lookup.bits == 4) {
    LookUpRowwise<4><<<blocks, kBlockThreads, 0, stream>>>(lookup);
  } else {
    LookUpRowwise<2><<<blocks, kBlockThreads, 0, stream>>>(lookup);
  }
  return cudaGetLastError();
}

}  // namespace tracecost::replay
