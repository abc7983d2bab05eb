// Row-wise quantised tables, laid out as FBGEMM's: a row's values, packed from the low bits up,
// then its scale and bias. Those two are fp32 for 8 bits, and fp16 for 4 and 2.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define TRACECOST_HOST_DEVICE __host__ __device__
#else
#define TRACECOST_HOST_DEVICE
#endif

namespace tracecost::replay {

// A row's values must fill whole 32-bit words.
inline constexpr int kRowwiseWordBits = 32;

TRACECOST_HOST_DEVICE constexpr int64_t RowwiseValueBytes(int64_t width, int bits) {
  return width * bits / 8;
}

TRACECOST_HOST_DEVICE constexpr int64_t RowwiseRowBytes(int64_t width, int bits) {
  return RowwiseValueBytes(width, bits) + (bits == 8 ? 8 : 4);
}

}  // namespace tracecost::replay
