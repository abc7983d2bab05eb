// The samples that tables and traces hold, by device.
#pragma once

#include <string>
#include <vector>

#include "tools/analysis/analysis.h"
#include "tools/calibration/sample.h"

namespace tracecost {

struct Evidence {
  std::string key;  // A built-in key, else the name that the input gives; empty if it gives none.
  cost::DeviceClues clues;
  std::vector<Sample> samples;
};

// Tells a table from a trace by content. Adds to the entry with the same key, or makes one.
void GatherEvidence(const std::string& path, const AnalysisOptions& options,
                    std::vector<Evidence>& all);

// One sample for each distinct op and inputs, from the calls that a well-tuned kernel can have run:
// no strided pointwise ops, no copies from pageable memory, no work that is only a bound.
std::vector<Sample> SamplesOf(const Analysis& analysis);

}  // namespace tracecost
