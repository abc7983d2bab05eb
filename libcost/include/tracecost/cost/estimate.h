#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/cost/device.h"
#include "tracecost/cost/work.h"

namespace tracecost::cost {

enum class Model : uint8_t { kCalibrated, kRoofline };
enum class Limiter : uint8_t { kCompute, kMemory, kLatency, kNetwork };

std::string_view NameOf(Limiter limiter);

// How GPUs are connected. 0 takes the device's usual system.
struct Topology {
  int gpus_per_node = 0;
  double link_bytes_per_second = 0;     // Per GPU and direction, inside a node.
  double network_bytes_per_second = 0;  // Per node and direction.
};

struct PriceOptions {
  Model model = Model::kCalibrated;
  Topology topology;
};

struct Estimate {
  // One step of the reasoning: {"waves", 7.75, ""}, {"memory", 12.5, "us"}.
  struct Term {
    std::string name;
    double value = 0;
    std::string unit;
  };

  double estimate_us = 0;  // What a well-tuned kernel takes.
  double bound_us = 0;     // What the data sheet allows.
  Limiter limiter = Limiter::kLatency;
  std::vector<Term> terms;
};

Answer<Estimate> Price(const Work& work, const Device& device, const PriceOptions& options = {});

}  // namespace tracecost::cost
