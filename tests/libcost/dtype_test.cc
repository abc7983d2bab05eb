#include "tracecost/cost/dtype.h"

#include <doctest/doctest.h>

namespace tracecost::cost {

TEST_CASE("every dtype is found by its own name") {
  for (int code = 1; code <= static_cast<int>(DType::kComplex128); ++code) {
    const auto dtype = static_cast<DType>(code);
    CHECK(ParseDType(NameOf(dtype)) == dtype);
    CHECK(SizeOf(dtype) > 0);
  }
  CHECK_FALSE(ParseDType("unknown"));
}

}  // namespace tracecost::cost
