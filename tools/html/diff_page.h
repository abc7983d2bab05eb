#pragma once

#include <string>

#include "tools/diff/comparison.h"

namespace tracecost::html {

// `diff --format html`
std::string DiffPage(const diff::Comparison& comparison);

}  // namespace tracecost::html
