#pragma once

#include <cstdint>
#include <optional>

#include "tools/analysis/analysis.h"

namespace tracecost {

// Sums over calls. An optional stays unset until a call has that figure.
struct Totals {
  int64_t calls = 0;
  int64_t gpu_ns = 0;
  int64_t attributed_ns = 0;  // With an op.
  int64_t covered_ns = 0;     // With an estimate.
  std::optional<double> estimate_us;
  std::optional<double> bound_us;
  std::optional<double> flops;
  std::optional<double> bytes;

  void Add(const Analysis& analysis, const Call& call);
};

Totals TotalsOf(const Analysis& analysis);

}  // namespace tracecost
