#include <algorithm>

#include "tools/calibration/fitting.h"
#include "tools/calibration/least_squares.h"
#include "tools/calibration/residual_layout.h"
#include "tracecost/cost/model.h"

namespace tracecost {
namespace {

using Entry = LeastSquares::Entry;

constexpr size_t kMinObservations = 20;
constexpr int kReweightings = 4;

struct Equation {
  std::vector<Entry> entries;
  double target = 0;

  double ErrorOf(const std::vector<double>& values) const {
    double error = target;
    for (const Entry& entry : entries) error -= entry.coefficient * values[entry.unknown];
    return error;
  }
};

std::vector<Entry> EntriesAt(const ResidualLayout& layout, const cost::Features& point) {
  std::vector<Entry> entries;
  size_t first = 0;
  for (const cost::ResidualGrid& grid : layout.grids) {
    for (const auto& corner : grid.CornersAt(point)) {
      if (corner.weight > 0) entries.push_back({first + corner.index, corner.weight});
    }
    first += grid.values.size();
  }
  std::ranges::sort(entries, {}, &Entry::unknown);
  return entries;
}

// Pulls each value towards 0, and towards its neighbours.
LeastSquares Smoothness(const ResidualLayout& layout, size_t unknowns) {
  LeastSquares system(unknowns);
  size_t first = 0;
  for (const cost::ResidualGrid& grid : layout.grids) {
    for (size_t i = 0; i < grid.values.size(); ++i) {
      const Entry own[] = {{first + i, 1}};
      system.Add(own, 0, layout.size_weight);
      size_t stride = grid.values.size();
      for (const cost::ResidualGrid::Axis& axis : grid.axes) {
        stride /= axis.knots;
        if (i / stride % axis.knots + 1 == axis.knots) continue;
        const Entry pair[] = {{first + i, 1}, {first + i + stride, -1}};
        system.Add(pair, 0, layout.slope_weight / axis.step);
      }
    }
    first += grid.values.size();
  }
  return system;
}

}  // namespace

std::vector<cost::ResidualGrid> FitResiduals(cost::Family family, const cost::Device& device,
                                             std::span<const Observation> observations,
                                             std::span<const double> constants) {
  ResidualLayout layout = ResidualLayoutOf(family);
  std::vector<Equation> equations;
  for (const Observation& observation : observations) {
    const Sample& sample = *observation.sample;
    if (sample.traced_calls > 0) continue;
    const double physical_us = cost::PhysicalMicros(sample.work, device, sample.options, constants);
    equations.push_back({EntriesAt(layout, cost::FeaturesOf(sample.work, device, sample.options)),
                         observation.log_time - std::log(physical_us)});
  }
  if (layout.grids.empty() || equations.size() < kMinObservations) return {};

  size_t unknowns = 0;
  for (const cost::ResidualGrid& grid : layout.grids) unknowns += grid.values.size();
  std::vector<double> values(unknowns);
  for (int round = 0; round < kReweightings; ++round) {
    LeastSquares system = Smoothness(layout, unknowns);
    for (const Equation& equation : equations) {
      system.Add(equation.entries, equation.target, RobustWeight(equation.ErrorOf(values)));
    }
    values = system.Solve();
  }
  auto next = values.begin();
  for (cost::ResidualGrid& grid : layout.grids) {
    for (double& value : grid.values) value = *next++;
  }
  return layout.grids;
}

}  // namespace tracecost
