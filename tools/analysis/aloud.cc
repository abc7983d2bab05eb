#include "tools/analysis/aloud.h"

#include "tools/output/console.h"
#include "tools/output/progress_bar.h"

namespace tracecost {

Analysis AnalyzeAloud(const std::string& path, AnalysisOptions options) {
  Analysis analysis = [&] {
    ProgressBar bar("reading");
    options.read.progress = bar.Callback();
    return Analyze(path, options);
  }();
  for (const std::string& warning : analysis.warnings) PrintWarning(warning);
  return analysis;
}

}  // namespace tracecost
