// NCCL's tuning model, after the figures in src/graph/tuning.cc of NCCL 2.30: each algorithm and
// protocol costs a latency plus bytes over a bandwidth, and the cheapest runs.
#pragma once

#include <vector>

#include "price/fabric.h"

namespace tracecost::cost {

enum class Algorithm : uint8_t { kRing, kTree, kNvls, kNvlsTree, kSendRecv };
enum class Protocol : uint8_t { kLl, kLl128, kSimple };

// One way to run a collective, in the parts that calibration scales.
struct NcclPlan {
  Algorithm algorithm = Algorithm::kRing;
  Protocol protocol = Protocol::kSimple;
  double base_us = 0;
  double local_hops_us = 0;
  double network_hops_us = 0;
  double local_transfer_us = 0;
  double network_transfer_us = 0;

  double LatencyMicros() const { return base_us + local_hops_us + network_hops_us; }
  double TransferMicros() const { return std::max(local_transfer_us, network_transfer_us); }
  std::string Name() const;  // `ring, LL128`
};

// All that NCCL would consider. all_to_all and send/recv run as grouped sends and receives.
std::vector<NcclPlan> NcclPlans(const CollectiveShape& shape, const Fabric& fabric,
                                Architecture architecture);

// The cheapest of the three protocols on a ring, whatever the collective.
NcclPlan PlainRing(const CollectiveShape& shape, const Fabric& fabric, Architecture architecture);

}  // namespace tracecost::cost
