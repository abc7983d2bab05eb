// A trace names an op but not its overload: find the schema that the recorded inputs fit.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <string_view>
#include <vector>

#include "tools/replay/core/job.h"

namespace tracecost::replay {

struct Binding {
  c10::OperatorHandle op;
  // For each argument of the schema; null for those that are newer than the trace.
  std::vector<const Input*> inputs;

  // Null if there is no such argument, or nothing was recorded for it.
  const Input* Named(std::string_view argument) const;
};

// The result points into `op`. Throws Declined.
Binding Bind(const OpCase& op);

// `int?` gives `int`.
c10::TypePtr WithoutOptional(const c10::TypePtr& type);

}  // namespace tracecost::replay
