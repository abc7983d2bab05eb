// From the profiler's words to a job for tracecost-replay.
#pragma once

#include <optional>

#include "tools/measure/signature.h"
#include "tools/replay/core/job.h"
#include "tracecost/cost/work.h"

namespace tracecost::measure {

inline constexpr std::string_view kCollectiveReason = "collective: it needs the other ranks";
inline constexpr std::string_view kTritonReason = "Triton kernel: code from a trace is never run";

// Or why it can't be replayed, as far as that shows without LibTorch.
cost::Answer<replay::OpCase> ToOpCase(const Signature& signature);

std::optional<replay::ElementType> ToElementType(cost::DType dtype);

}  // namespace tracecost::measure
