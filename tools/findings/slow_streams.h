// Kernels that only move bytes, and move them far more slowly than the estimate.
#pragma once

#include <functional>
#include <string>

#include "tools/findings/ledger.h"
#include "tools/findings/tally.h"

namespace tracecost::findings {

// Shortens to its estimate each candidate that took at least twice as long.
Tally ShortenSlowStreams(Ledger& ledger, const std::function<bool(RowId call)>& is_candidate);

// `96 calls of 120 us at 410 GB/s (estimate 18 us)`
std::string DescribeRate(const Ledger& ledger, const Case& one);

}  // namespace tracecost::findings
