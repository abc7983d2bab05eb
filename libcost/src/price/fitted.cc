#include "price/fitted.h"

namespace tracecost::cost {

std::vector<Fit> BuiltInFits() { return {}; }

}  // namespace tracecost::cost
