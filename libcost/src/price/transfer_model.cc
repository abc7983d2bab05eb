// A copy to or from pinned host memory, or to another GPU. Pageable memory shows as excess.
#include "price/fabric.h"
#include "price/physical_model.h"

namespace tracecost::cost {
namespace {
namespace transfer_model {

enum : uint8_t { kLatencyUs, kLinkEfficiency };

constexpr Constant kConstants[] = {
    {"latency_us", 1.5, 0.2, 200},
    {"link_efficiency", 0.82, 0.05, 1},
};

constexpr std::string_view kFeatureNames[] = {"bytes"};

double Micros(const Problem& problem, Constants c, Estimate* reasoning) {
  const double link_us = problem.work.bytes / (c[kLinkEfficiency] * TransferRate(problem));
  if (reasoning != nullptr) {
    reasoning->limiter = link_us > c[kLatencyUs] ? Limiter::kNetwork : Limiter::kLatency;
    reasoning->terms = {{"link", link_us, "us"}, {"latency", c[kLatencyUs], "us"}};
  }
  return c[kLatencyUs] + link_us;
}

Features FeaturesOf(const Problem& problem) { return {Log2(problem.work.bytes)}; }

}  // namespace transfer_model
}  // namespace

const PhysicalModel kTransferModel = {transfer_model::kConstants, transfer_model::kFeatureNames,
                                      transfer_model::Micros, transfer_model::FeaturesOf};

}  // namespace tracecost::cost
