// Short ways to write an op's inputs.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <utility>
#include <vector>

#include "tracecost/cost/count.h"

namespace tracecost::cost {

inline Argument Of(DType dtype, std::vector<int64_t> dims, std::vector<int64_t> strides = {}) {
  return Argument::Of(Tensor{std::move(dims), dtype, std::move(strides)});
}
inline Argument Bf16(std::vector<int64_t> dims) { return Of(DType::kBFloat16, std::move(dims)); }
inline Argument Fp32(std::vector<int64_t> dims) { return Of(DType::kFloat32, std::move(dims)); }
inline Argument Long(std::vector<int64_t> dims) { return Of(DType::kInt64, std::move(dims)); }
inline Argument Number(double value) { return Argument::Of(value); }
inline Argument Numbers(std::vector<double> values) { return Argument::Values(std::move(values)); }
inline Argument None() { return {}; }

inline Work Counted(const Op& op, const OpMapping& mapping = {}) {
  const Answer<Work> work = CountWork(op, mapping);
  INFO(op.name, ": ", work.reason);
  REQUIRE(work.value.has_value());
  return *work;
}

inline Work Counted(std::string name, std::vector<Argument> inputs) {
  return Counted(Op{std::move(name), std::move(inputs)});
}

inline std::string ReasonOf(std::string name, std::vector<Argument> inputs) {
  return CountWork({std::move(name), std::move(inputs)}).reason;
}

}  // namespace tracecost::cost
