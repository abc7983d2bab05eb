#include "tools/replay/core/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tracecost::replay {
namespace {

constexpr size_t kFewestForStability = 10;
constexpr size_t kFewestUndisturbed = 3;
constexpr double kStableShare = 0.01;
constexpr double kResolutionUs = 0.05;

std::vector<double> SortedFigures(const std::vector<Sample>& samples, double Sample::*figure) {
  const auto undisturbed = static_cast<size_t>(std::count_if(
      samples.begin(), samples.end(), [](const Sample& sample) { return !sample.disturbed; }));
  std::vector<double> values;
  for (const Sample& sample : samples) {
    if (!sample.disturbed || undisturbed < kFewestUndisturbed) values.push_back(sample.*figure);
  }
  std::sort(values.begin(), values.end());
  return values;
}

double QuantileOf(const std::vector<double>& sorted, double share) {
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], place - static_cast<double>(below));
}

}  // namespace

bool HasStableMedian(const std::vector<Sample>& samples) {
  const std::vector<double> times = SortedFigures(samples, &Sample::kernel_us);
  if (times.size() < kFewestForStability) return false;
  // The median's rank is binomial, whatever the times' distribution: 1.96 deviations of that.
  const double reach = 0.98 / std::sqrt(static_cast<double>(times.size()));
  const double half_width = (QuantileOf(times, 0.5 + reach) - QuantileOf(times, 0.5 - reach)) / 2;
  return half_width <= std::max(kStableShare * QuantileOf(times, 0.5), kResolutionUs);
}

Timing Summarize(const std::vector<Sample>& samples) {
  const std::vector<double> times = SortedFigures(samples, &Sample::kernel_us);
  const double median = QuantileOf(times, 0.5);
  return {
      .median_us = median,
      .mean_us =
          std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size()),
      .min_us = times.front(),
      .spread = median > 0 ? (QuantileOf(times, 0.75) - QuantileOf(times, 0.25)) / median : 0,
      .end_to_end_us = QuantileOf(SortedFigures(samples, &Sample::end_to_end_us), 0.5),
      .clock_mhz = QuantileOf(SortedFigures(samples, &Sample::clock_mhz), 0.5),
      .samples = static_cast<int>(times.size()),
      .dropped = static_cast<int>(samples.size() - times.size()),
  };
}

}  // namespace tracecost::replay
