// A job for people.
#pragma once

#include <string>
#include <vector>

#include "tools/batch/job.h"
#include "tools/output/table.h"
#include "tools/report/summary.h"

namespace tracecost::batch {

// The answer in a few lines: the job, its collectives, its clocks and its stragglers.
std::vector<SummaryLine> Headlines(const Job& job);

// Those lines and the main tables, cut to `top` rows. The format is kTable or kMarkdown.
std::string Overview(const Job& job, Format format, size_t top);

}  // namespace tracecost::batch
