#pragma once

#include "tracecost/cost/op.h"
#include "tracecost/cost/work.h"

namespace tracecost::cost {

Answer<Work> CountWork(const Op& op);

}  // namespace tracecost::cost
