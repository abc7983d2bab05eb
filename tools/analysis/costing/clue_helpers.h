#pragma once

#include <algorithm>
#include <string_view>

#include "tracecost/cost/op.h"

namespace tracecost {

inline bool Mentions(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

// Null if there is none.
template <typename Arguments>
auto* FirstList(Arguments& inputs) {
  const auto list =
      std::ranges::find(inputs, cost::Argument::Kind::kTensorList, &cost::Argument::kind);
  return list == inputs.end() ? nullptr : &*list;
}

}  // namespace tracecost
