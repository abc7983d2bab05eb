#pragma once

#include <string>

#include "tools/batch/job.h"

namespace tracecost::batch {

// The text of report.html.
std::string JobPage(const Job& job);

}  // namespace tracecost::batch
