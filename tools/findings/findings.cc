#include "tools/findings/findings.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "tools/findings/kinds.h"
#include "tools/output/units.h"

namespace tracecost {
namespace {

using namespace findings;

// A finding must save this share of the time that it is judged against, and a measurable amount.
constexpr double kLeastShare = 0.02;
constexpr double kLeastSavingUs = 10;

// The first kind to name a stretch of time gets it, so the narrower causes come first.
constexpr std::array kIdleKinds = {FindCompilation, FindDataLoading, FindAllocatorStalls,
                                   FindHostSyncs, FindCpuBound};
constexpr std::array kBusyKinds = {FindExposedCommunication, FindExposedTransfers,  FindOutliers,
                                   FindMathAttention,        FindLayoutConversions, FindFp32Gemms,
                                   FindMisalignedGemms,      FindWastedWaves,       FindSlowCopies,
                                   FindSlowTriton,           FindPointwiseChains};

}  // namespace

std::vector<Finding> FindingsOf(const Analysis& analysis) {
  std::vector<RowId> calls(analysis.calls.size());
  std::iota(calls.begin(), calls.end(), 0);
  return FindingsOf(analysis, calls);
}

std::vector<Finding> FindingsOf(const Analysis& analysis, std::span<const RowId> calls) {
  Ledger ledger(analysis, calls);
  std::vector<Finding> found;
  const auto keep_if_large = [&found](Finding finding, int64_t whole_ns) {
    if (finding.saving_us >= std::max(kLeastSavingUs, kLeastShare * ToMicros(whole_ns))) {
      found.push_back(std::move(finding));
    }
  };
  if (ledger.calls().empty()) return found;
  for (const auto find : kIdleKinds)
    keep_if_large(find(ledger), ledger.busy_ns() + ledger.idle_ns());
  // Not against the span: a slow kernel is worth knowing of even while the host is slower still.
  for (const auto find : kBusyKinds) keep_if_large(find(ledger), ledger.busy_ns());
  std::ranges::stable_sort(found, std::greater(), &Finding::saving_us);
  return found;
}

}  // namespace tracecost
