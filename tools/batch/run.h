#pragma once

#include "tools/batch/flags.h"

namespace tracecost::batch {

// Returns the exit status.
int RunBatch(BatchFlags flags);

}  // namespace tracecost::batch
