// --ops FILE: the user's formulas for ops, in the format of docs/ops.md.
#pragma once

#include <string>

#include "tools/cli/command.h"
#include "tracecost/cost/count.h"

namespace tracecost {

void AddOpsFlag(Command& command, std::string& path);

// An empty path gives an empty mapping. Throws Error.
cost::OpMapping LoadOps(const std::string& path);

}  // namespace tracecost
