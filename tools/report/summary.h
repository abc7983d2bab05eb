// The head of a report in words, for the terminal, Markdown and HTML.
#pragma once

#include <string>
#include <vector>

#include "tools/report/report.h"

namespace tracecost {

// The text quotes the trace as it is: escape it for where it goes.
struct SummaryLine {
  std::string label;  // `Device`, `Trust`, `GPU time`, ...
  std::string text;
};

std::vector<SummaryLine> SummaryOf(const Report& report);

}  // namespace tracecost
