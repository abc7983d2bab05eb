// The source that inductor generated, and which kernel of a trace it belongs to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tracecost/trace/trace.h"

namespace tracecost::trace {

enum class SourceLanguage : uint8_t { kTriton, kCpp };

// A line that TORCHINDUCTOR_PROFILE=1 printed for a kernel.
struct InductorProfile {
  double time_ms = 0;
  double gigabytes = 0;
  double gigabytes_per_second = 0;
};

struct KernelSource {
  SourceLanguage language = SourceLanguage::kTriton;
  std::string name;  // `triton_poi_fused_add_0`
  std::string hash;
  std::string code;                       // What `triton_code` or `cpp_code` shows.
  std::vector<std::string> original_ops;  // `aten.add`, ...: labels, not a work list.
  std::vector<std::string> source_nodes;
  std::string user_line;  // `model.py:12 in forward`, where the log has it.
  std::string origin;     // The file and line that it was read from.
};

struct SourceOptions {
  // Logs, output_code.py files, and debug or cache folders. With none, the `kernel_file`s that the
  // trace names are read, if they are inductor kernels.
  std::vector<std::string> logs;
};

struct SourceMatches {
  std::vector<KernelSource> sources;  // Those that the trace ran.
  std::vector<RowId> of_gpu_event;    // Parallel to Trace::gpu_events: into `sources`, or kNoRow.
  std::vector<std::pair<RowId, RowId>> of_cpu_kernel;             // (op, source), by op.
  std::vector<std::pair<std::string, InductorProfile>> profiles;  // By kernel name, sorted.
  std::vector<std::string> ambiguous_names;  // Kernels left without source rather than guessed.
  std::vector<std::string> warnings;
};

// Code that an annotated trace already holds counts as a source too, after the logs. Throws Error
// for a log that cannot be read.
SourceMatches MatchSources(const Trace& trace, const SourceOptions& options);

// Every distinct kernel that the logs define whole, in the order of the logs.
std::vector<KernelSource> ReadKernelSources(const std::vector<std::string>& logs);

}  // namespace tracecost::trace
