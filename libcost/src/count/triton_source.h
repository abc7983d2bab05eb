// What the source of one of inductor's Triton kernels says about its memory traffic.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/cost/dtype.h"

namespace tracecost::cost {

struct TritonParameter {
  std::string name;
  std::optional<DType> pointee;  // Of a pointer, where the signature gives it.
  // The elements that the body's loads and stores reach; infinite where that can't be told.
  double loaded = 0;
  double stored = 0;
};

// Sizes by name: `xnumel`, `ks0`, a template's `M`.
using TritonSizes = std::map<std::string, double, std::less<>>;

struct TritonBody {
  std::vector<TritonParameter> parameters;
  TritonSizes sizes;
  bool is_static = true;     // The source itself fixes every size.
  bool is_followed = false;  // Inductor's plain style, whose every access is understood.
};

// `values` are those of the call's arguments, by position.
TritonBody ReadTritonSource(std::string_view source,
                            const std::vector<std::optional<double>>& values);

// A number in the kernel's `inductor_meta`, if it is positive.
std::optional<double> InductorHint(std::string_view source, std::string_view key);

}  // namespace tracecost::cost
