// The kinds of finding, one to a file in kinds/. Each takes its saving out of the ledger, and
// returns a finding without places if it has found nothing.
#pragma once

#include "tools/findings/findings.h"
#include "tools/findings/ledger.h"

namespace tracecost::findings {

// Idle time.
Finding FindCompilation(Ledger& ledger);
Finding FindDataLoading(Ledger& ledger);
Finding FindAllocatorStalls(Ledger& ledger);
Finding FindHostSyncs(Ledger& ledger);
Finding FindCpuBound(Ledger& ledger);

// Busy time.
Finding FindExposedCommunication(Ledger& ledger);
Finding FindExposedTransfers(Ledger& ledger);
Finding FindOutliers(Ledger& ledger);
Finding FindMathAttention(Ledger& ledger);
Finding FindLayoutConversions(Ledger& ledger);
Finding FindFp32Gemms(Ledger& ledger);
Finding FindMisalignedGemms(Ledger& ledger);
Finding FindWastedWaves(Ledger& ledger);
Finding FindSlowCopies(Ledger& ledger);
Finding FindSlowTriton(Ledger& ledger);
Finding FindPointwiseChains(Ledger& ledger);

}  // namespace tracecost::findings
