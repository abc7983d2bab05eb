// NCCL's tuning model only ranks its choices. Fitted scales turn its terms into times.
#include <limits>

#include "price/nccl.h"
#include "price/physical_model.h"

namespace tracecost::cost {
namespace {
namespace collective_model {

enum : uint8_t {
  kBaseScale,  // These three have one entry per protocol.
  kHopScale = kBaseScale + 3,
  kEfficiency = kHopScale + 3,
  kNvlsBaseScale = kEfficiency + 3,
  kNvlsEfficiency,
  kSendLlBaseScale,
  kSendSimpleBaseScale,
  kSendHopScale,
  kSendEfficiency,
  kPairEfficiency,
  kRampUs,
  kRampBytes,
  kNetworkHopScale,
  kNetworkEfficiency,
};

constexpr Constant kConstants[] = {
    {"ll_base_scale", 0.8, 0.2, 50},
    {"ll128_base_scale", 0.8, 0.2, 50},
    {"simple_base_scale", 1, 0.2, 50},
    {"ll_hop_scale", 1.2, 0.1, 50},
    {"ll128_hop_scale", 0.8, 0.1, 50},
    {"simple_hop_scale", 0.8, 0.1, 50},
    {"ll_efficiency", 1, 0.02, 2},
    {"ll128_efficiency", 0.9, 0.02, 1.25},
    {"simple_efficiency", 0.95, 0.02, 1.25},
    {"nvls_base_scale", 1.5, 0.2, 50},
    {"nvls_efficiency", 0.95, 0.02, 1.4},
    {"send_ll_base_scale", 1, 0.2, 50},
    {"send_simple_base_scale", 1.3, 0.2, 50},
    {"send_hop_scale", 1, 0.05, 50},
    {"send_efficiency", 0.9, 0.02, 1.25},
    {"pair_efficiency", 0.85, 0.2, 8},
    {"ramp_us", 5, 0.1, 1000},
    {"ramp_bytes", 2e6, 1e4, 1e9},
    {"network_hop_scale", 2, 0.2, 50},
    {"network_efficiency", 0.85, 0.02, 1},
};

constexpr std::string_view kFeatureNames[] = {"bytes", "ranks",      "kind",      "pattern",
                                              "ring",  "ring_bytes", "peer_bytes"};

NcclPlan Scaled(NcclPlan plan, const Fabric& fabric, Constants c) {
  const auto protocol = static_cast<size_t>(plan.protocol);
  double base = c[kBaseScale + protocol];
  double hop = c[kHopScale + protocol];
  double efficiency = c[kEfficiency + protocol];
  if (plan.algorithm == Algorithm::kNvls || plan.algorithm == Algorithm::kNvlsTree) {
    base = c[kNvlsBaseScale];
    efficiency = c[kNvlsEfficiency];
  } else if (plan.algorithm == Algorithm::kSendRecv) {
    base = c[plan.protocol == Protocol::kLl ? kSendLlBaseScale : kSendSimpleBaseScale];
    hop = c[kSendHopScale];
    efficiency = c[kSendEfficiency];
  }
  // Small groups get fewer channels on NVLink, but cross fewer bridges on PCIe.
  efficiency *= std::pow(c[kPairEfficiency], 2 / std::max(fabric.ranks, 2.0));

  plan.base_us *= base;
  plan.local_hops_us *= hop;
  plan.network_hops_us *= c[kNetworkHopScale];
  plan.local_transfer_us /= efficiency;
  plan.network_transfer_us /= c[kNetworkEfficiency];
  return plan;
}

double Micros(const Problem& problem, Constants c, Estimate* reasoning) {
  const auto& shape = std::get<CollectiveShape>(problem.work.shape);
  const Fabric fabric = FabricOf(problem);
  // Larger messages start more channels.
  const double ramp_us = c[kRampUs] * shape.bytes / (shape.bytes + c[kRampBytes]);
  NcclPlan best;
  double best_us = std::numeric_limits<double>::infinity();
  for (const NcclPlan& unscaled : NcclPlans(shape, fabric, problem.device.architecture)) {
    const NcclPlan plan = Scaled(unscaled, fabric, c);
    const double us = plan.LatencyMicros() + plan.TransferMicros() + ramp_us;
    if (reasoning != nullptr) reasoning->terms.push_back({plan.Name(), us, "us"});
    if (us < best_us) std::tie(best, best_us) = std::pair(plan, us);
  }

  if (reasoning != nullptr) {
    const double latency_us = best.LatencyMicros() + ramp_us;
    reasoning->limiter = best.TransferMicros() > latency_us ? Limiter::kNetwork : Limiter::kLatency;
    reasoning->terms.insert(reasoning->terms.end(),
                            {{"nodes", fabric.nodes},
                             {"latency of " + best.Name(), latency_us, "us"},
                             {"transfer of " + best.Name(), best.TransferMicros(), "us"}});
  }
  return best_us;
}

// The rooted kinds move their data as a gather or scatter does; send/recv is all_to_all's kernel.
Collective NearestMeasured(Collective kind) {
  if (kind == Collective::kBroadcast) return Collective::kAllGather;
  if (kind == Collective::kReduce) return Collective::kReduceScatter;
  return kind == Collective::kSendRecv ? Collective::kAllToAll : kind;
}

// NCCL changes protocol and channels at sizes per ring step or per peer, which kinds share.
Features FeaturesOf(const Problem& problem) {
  const auto& shape = std::get<CollectiveShape>(problem.work.shape);
  const Collective kind = NearestMeasured(shape.kind);
  const double ring = kind == Collective::kAllToAll ? 0 : 1;
  const double passes = ring + (kind == Collective::kAllReduce ? 1 : 0);
  const double bytes = Log2(shape.bytes);
  const double ranks = Log2(FabricOf(problem).ranks);
  return {bytes,        ranks, static_cast<double>(kind), passes, ring, bytes + Log2(passes),
          bytes - ranks};
}

}  // namespace collective_model
}  // namespace

const PhysicalModel kCollectiveModel = {collective_model::kConstants,
                                        collective_model::kFeatureNames, collective_model::Micros,
                                        collective_model::FeaturesOf};

}  // namespace tracecost::cost
