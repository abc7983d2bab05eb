#pragma once

#include <string>

#include "tools/analysis/analysis.h"

namespace tracecost {

// Analyze, with a progress bar on a terminal and the warnings on standard error.
Analysis AnalyzeAloud(const std::string& path, AnalysisOptions options);

}  // namespace tracecost
