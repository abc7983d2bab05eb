// Arithmetic over an op's inputs, for users' own formulas. docs/ops.md gives the language.
#pragma once

#include <functional>
#include <string_view>

#include "count/inputs.h"

namespace tracecost::cost {

// Throws Refusal if the inputs lack what it names.
using Expression = std::function<double(const Inputs&)>;

// Throws std::invalid_argument with the column and the cause.
Expression ParseExpression(std::string_view text);

// Every tensor among the inputs once.
double InputBytes(const Inputs& in);

}  // namespace tracecost::cost
