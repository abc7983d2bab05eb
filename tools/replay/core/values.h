// The values in `Concrete Inputs`: `-1`, `0.`, `1e-05`, `-inf`, `True`, `1.+2.j`, `[1, 1]`.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

namespace tracecost::replay {

using Number = std::variant<bool, int64_t, double, std::complex<double>>;

std::optional<Number> ParseNumber(std::string_view text);
std::optional<std::vector<Number>> ParseNumbers(std::string_view text);

}  // namespace tracecost::replay
