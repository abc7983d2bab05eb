#include "tools/calibration/residual_layout.h"

#include <algorithm>
#include <cstdlib>

namespace tracecost {
namespace {

using cost::Family;

// No axis can tell an aligned size from its neighbour, so no grid can learn a misaligned kernel.
struct Span {
  std::string_view feature;
  double first;
  double last;
  double step = 1;
};

ResidualLayout Layout(Family family, double slope_weight, double size_weight,
                      const std::vector<std::vector<Span>>& grids) {
  const auto features = cost::FeatureNamesOf(family);
  if (getenv("SW")) slope_weight = atof(getenv("SW"));
  if (getenv("ZW")) size_weight = atof(getenv("ZW"));
  ResidualLayout layout{.slope_weight = slope_weight, .size_weight = size_weight};
  for (const std::vector<Span>& spans : grids) {
    cost::ResidualGrid& grid = layout.grids.emplace_back();
    size_t size = 1;
    for (const Span& span : spans) {
      const auto feature = std::ranges::find(features, span.feature) - features.begin();
      const auto knots = static_cast<size_t>((span.last - span.first) / span.step) + 1;
      grid.axes.push_back({static_cast<size_t>(feature), span.first, span.step, knots});
      size *= knots;
    }
    grid.values.resize(size);
  }
  return layout;
}

ResidualLayout GemmLayout(Family family) {
  return Layout(family, 3000, 100,
                {{{"m", 0, 15}, {"n", 5, 17, 2}},
                 {{"m", 0, 15}, {"k", 5, 17, 2}},
                 {{"n", 5, 16}, {"k", 5, 16}},
                 {{"m", 0, 15, 3}, {"n", 5, 17, 3}, {"k", 5, 17, 3}}});
}

ResidualLayout PrefillLayout(Family family) {
  const Span causal{"causal", 0, 1};
  const Span head_dim{"head_dim", 6, 8};
  return Layout(family, 1000, 100,
                {{causal, {"seq_kv", 4, 15}, {"batch_heads", 0, 14, 2}},
                 {causal, head_dim, {"seq_kv", 4, 15}},
                 {causal, head_dim, {"batch_heads", 0, 14}},
                 {{"group", 0, 6, 2}, {"seq_kv", 4, 14, 2}, {"batch", 0, 8, 2}}});
}

ResidualLayout DecodeLayout(Family family) {
  return Layout(family, 1000, 100,
                {{{"seq_kv", 5, 17}, {"batch_heads_kv", 0, 14}},
                 {{"group", 0, 6, 2}, {"seq_kv", 5, 17, 3}, {"batch_heads_kv", 0, 12, 3}},
                 {{"head_dim", 6, 8}, {"seq_kv", 5, 17, 3}, {"batch", 0, 12, 3}}});
}

ResidualLayout CollectiveLayout(Family family) {
  const Span ranks{"ranks", 1, 3};
  const Span kind{"kind", 0, 3};
  return Layout(family, 100, 100,
                {{{"bytes", 12, 29}},
                 {kind, ranks},
                 {{"bytes", 12, 29}, kind},
                 {{"bytes", 12, 29}, ranks},
                 {{"bytes", 12, 28, 2}, kind, ranks}});
}

}  // namespace

ResidualLayout ResidualLayoutOf(Family family) {
  switch (family) {
    case Family::kAttention:
    case Family::kAttentionBackward:
      return PrefillLayout(family);
    case Family::kAttentionDecode:
      return DecodeLayout(family);
    case Family::kElementwise:
    case Family::kReduction:
    case Family::kRowwise:
    case Family::kGather:
    case Family::kTransfer:
      return {};
    case Family::kCollective:
      return CollectiveLayout(family);
    case Family::kCollectiveAcrossNodes:
      return Layout(family, 1000, 100, {{{"bytes", 10, 32, 2}}});
    default:
      return GemmLayout(family);
  }
}

}  // namespace tracecost
