#pragma once

#include <string>

#include "tools/report/report.h"

namespace tracecost {

// Cuts the rows down to what a terminal shows at once. Returns a line that says how to see more.
std::string FitToScreen(Report& report);

}  // namespace tracecost
