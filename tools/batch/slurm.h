// Runs a job's shards as a Slurm job array, and their merge as a job that follows it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/batch/output_folder.h"

namespace tracecost::batch {

struct SlurmPlan {
  int64_t shards = 1;
  std::vector<std::string> sbatch_arguments;
  // Of `tracecost batch`, besides -o, --shard and --merge. The files come from the saved job list.
  std::vector<std::string> shard_arguments;
  std::vector<std::string> merge_arguments;
  bool wait = false;
};

// The two scripts, and the commands that would submit them.
std::string DescribeSlurmJobs(const SlurmPlan& plan, const OutputFolder& output);

// Throws Error if Slurm refuses a job. With `wait`, returns the merge job's exit status.
int SubmitSlurmJobs(const SlurmPlan& plan, const OutputFolder& output);

}  // namespace tracecost::batch
