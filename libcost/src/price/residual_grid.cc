#include <algorithm>

#include "tracecost/cost/fit.h"

namespace tracecost::cost {

std::array<ResidualGrid::Corner, 1U << ResidualGrid::kMaxAxes> ResidualGrid::CornersAt(
    const Features& point) const {
  std::array<Corner, 1U << kMaxAxes> corners{{{0, 1}}};
  size_t count = 1;
  for (const Axis& axis : axes) {
    const double place = std::clamp((point[axis.feature] - axis.first) / axis.step, 0.0,
                                    static_cast<double>(axis.knots - 1));
    const auto below = static_cast<size_t>(place);
    const size_t above = std::min(below + 1, axis.knots - 1);
    const double beyond = place - static_cast<double>(below);
    for (size_t i = 0; i < count; ++i) {
      const Corner outer = corners[i];
      corners[i] = {outer.index * axis.knots + below, outer.weight * (1 - beyond)};
      corners[count + i] = {outer.index * axis.knots + above, outer.weight * beyond};
    }
    count *= 2;
  }
  return corners;
}

double ResidualGrid::At(const Features& point) const {
  double sum = 0;
  for (const Corner& corner : CornersAt(point)) sum += corner.weight * values[corner.index];
  return sum;
}

}  // namespace tracecost::cost
