#pragma once

#include <vector>

#include "tracecost/cost/fit.h"

namespace tracecost {

// The grids of a family, all 0, and how stiff they are.
struct ResidualLayout {
  std::vector<cost::ResidualGrid> grids;
  double slope_weight = 0;  // Of the squared difference between neighbouring knots.
  double size_weight = 0;   // Of each squared value.
};

ResidualLayout ResidualLayoutOf(cost::Family family);

}  // namespace tracecost
