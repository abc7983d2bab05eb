// The first half of a job: from each file to its stored result.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/batch/output_folder.h"
#include "tools/batch/settings.h"

namespace tracecost::batch {

struct ReadCounts {
  int64_t read = 0;
  int64_t reused = 0;
  int64_t skipped = 0;
  std::vector<std::string> failures;
};

// Saves the job list, and reads the files of `share` whose results are absent, stale or failures. A
// bad file becomes a failed result; only a result that can't be stored throws.
ReadCounts ReadTraces(const JobList& job, const std::vector<InputFile>& share,
                      const Settings& settings, const OutputFolder& output, bool force);

}  // namespace tracecost::batch
