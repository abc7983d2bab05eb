// The few kernels of our own. Each function queues one, and returns the launch's status.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace tracecost::replay {

// Spins until the host sets `*open`, or for `limit_ns`, in which case it sets `*expired`. Both lie
// in mapped host memory.
cudaError_t QueueHold(const volatile int* open, int* expired, uint64_t limit_ns,
                      cudaStream_t stream);

// Counts a multiprocessor's cycles for a moment.
cudaError_t QueueClockProbe(float* megahertz, cudaStream_t stream);

// Reads `bytes` of zeros.
cudaError_t QueueRead(void* zeros, int64_t bytes, cudaStream_t stream);

// Pools bags of equal length from a table in the layout of core/rowwise.h.
struct RowwiseLookup {
  const void* table;
  const int64_t* indices;
  const float* weights;  // One for each index, or null.
  float* output;         // bags x width
  int64_t bags;
  int64_t bag_length;
  int64_t width;
  int bits;
  float factor;  // Applied to each sum.
};

cudaError_t QueueRowwiseLookup(const RowwiseLookup& lookup, cudaStream_t stream);

}  // namespace tracecost::replay
