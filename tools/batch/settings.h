#pragma once

#include <string>

#include "tools/analysis/analysis.h"
#include "tools/batch/schedule.h"
#include "tools/report/rows.h"

namespace tracecost::batch {

struct Settings {
  AnalysisOptions analysis;
  View view = View::kOp;
  bool annotate = false;
  std::string hash;  // Of all the above. A result with another was made in another way.
  Resources resources;
};

}  // namespace tracecost::batch
