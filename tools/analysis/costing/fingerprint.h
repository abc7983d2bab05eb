#pragma once

#include <cstdint>

namespace tracecost {

// A 64-bit digest of ids and sizes, wide enough to stand for them in a cache.
class Fingerprint {
 public:
  template <typename Integer>
  Fingerprint& Add(Integer part) {
    // The finaliser of SplitMix64, which is a bijection.
    uint64_t mixed = value_ + 0x9e3779b97f4a7c15 + static_cast<uint64_t>(part);
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    value_ = mixed ^ (mixed >> 31);
    return *this;
  }

  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0;
};

}  // namespace tracecost
