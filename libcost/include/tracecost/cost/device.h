#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/cost/dtype.h"

namespace tracecost::cost {

struct Device {
  std::string key;   // `h100-sxm`
  std::string name;  // `NVIDIA H100 80GB HBM3`
  int multiprocessors = 0;
  double memory_bytes_per_second = 0;
  double l2_bytes = 0;

  // The dense data-sheet rate of matrix products, if the device has one for the type.
  std::optional<double> PeakFlopsPerSecond(DType dtype) const;
};

// What a driver reports. Unknown fields are empty or 0.
struct DeviceClues {
  std::string name;
  int compute_major = 0;
  int compute_minor = 0;
  int multiprocessors = 0;
  int warp_size = 0;
  int64_t memory_bytes = 0;
};

const std::vector<Device>& BuiltInDevices();
// Null if there is none.
const Device* FindDevice(std::string_view key_or_name);
const Device* IdentifyDevice(const DeviceClues& clues);

}  // namespace tracecost::cost
