#include "price/fitted.h"

#include <algorithm>
#include <initializer_list>

namespace tracecost::cost {
namespace {

// Everything goes by name, so that a changed model still runs, and can be refitted.
class FitList {
 public:
  FitList(){
#include "price/fitted/all.inc"
  }

  std::vector<Fit> fits;

 private:
  struct NamedValue {
    const char* name;
    double value;
  };

  struct NamedAxis {
    const char* feature;
    double first;
    double step;
    size_t knots;
  };

  void AddFit(const char* device, const char* family, int64_t samples,
              std::initializer_list<NamedValue> values) {
    Fit fit{.device = device, .family = ParseFamily(family).value(), .samples = samples};
    for (const Constant& constant : ConstantsOf(fit.family)) {
      const auto* given = std::ranges::find(values, constant.name, &NamedValue::name);
      fit.constants.push_back(given == values.end() ? constant.initial : given->value);
    }
    fits.push_back(std::move(fit));
  }

  // To the last fit.
  void AddGrid(std::initializer_list<NamedAxis> axes, std::initializer_list<int16_t> thousandths) {
    const auto features = FeatureNamesOf(fits.back().family);
    ResidualGrid grid;
    for (const NamedAxis& axis : axes) {
      const auto feature =
          static_cast<size_t>(std::ranges::find(features, axis.feature) - features.begin());
      if (feature == features.size()) return;
      grid.axes.push_back({feature, axis.first, axis.step, axis.knots});
    }
    for (const int16_t value : thousandths) grid.values.push_back(value / 1000.0);
    fits.back().residuals.push_back(std::move(grid));
  }
};

}  // namespace

std::vector<Fit> BuiltInFits() { return FitList().fits; }

}  // namespace tracecost::cost
