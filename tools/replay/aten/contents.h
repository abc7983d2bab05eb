// Traces record no values. These are ones that an op accepts, and does its usual work on.
#pragma once

#include <cstddef>

#include "tools/replay/aten/overloads.h"
#include "tools/replay/aten/tensors.h"

namespace tracecost::replay {

// For a tensor argument, by its place in the schema.
Contents ContentsFor(const Binding& binding, size_t argument);

// Whether the argument was a Python number, as in `x * 2.5`. It is recorded as a 0-dim tensor, but
// lives on the host and has no say in the result's type.
bool IsWrappedNumber(const Binding& binding, size_t argument);

// Whether the op reads the argument on the host, whatever its device.
bool IsReadOnHost(const Binding& binding, size_t argument);

}  // namespace tracecost::replay
