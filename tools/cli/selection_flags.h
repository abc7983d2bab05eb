#pragma once

#include "tools/cli/command.h"
#include "tools/report/selection.h"

namespace tracecost {

// --step, --within, --gpu, --pid
void AddSelectionFlags(Command& command, Selection& selection);

}  // namespace tracecost
