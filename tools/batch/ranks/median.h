#pragma once

#include <algorithm>
#include <vector>

namespace tracecost::batch {

// The lower median; 0 of nothing.
template <typename Number>
Number Median(std::vector<Number> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace tracecost::batch
