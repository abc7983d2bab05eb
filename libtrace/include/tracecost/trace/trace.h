#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/trace/column.h"
#include "tracecost/trace/error.h"
#include "tracecost/trace/events.h"
#include "tracecost/trace/metadata.h"
#include "tracecost/trace/span_table.h"
#include "tracecost/trace/string_pool.h"

namespace tracecost::trace {

struct TextLayout;

// What was seen and tolerated while reading and joining.
struct Counters {
  uint64_t events = 0;
  uint64_t python_frames = 0;
  uint64_t other_accelerator_events = 0;  // MTIA and the like: kept, not costed.
  uint64_t gpu_events_without_launch = 0;
  uint64_t gpu_events_before_launch = 0;
  uint64_t launches_without_gpu_event = 0;
  uint64_t events_with_args_to_replace = 0;  // Ours from an earlier run, or not an object.
  int64_t profiler_overhead_ns = 0;          // The summed `overhead` events.
  bool is_cut_off = false;
  bool external_id_copies_correlation = false;
};

// A trace, read and joined. Results don't depend on the order of the file's events.
struct Trace {
  std::string path;
  Metadata metadata;
  StringPool strings;
  std::vector<Thread> threads;

  SpanTable ops;                      // `cpu_op`
  SpanTable annotations;              // `user_annotation`, and steps that old traces list as ops
  SpanTable modules;                  // Named like `Linear_1`, without the `nn.Module: ` prefix.
  SpanTable frames;                   // The other Python frames, with ReadOptions::keep_frames.
  Column<RuntimeCall> runtime_calls;  // By start.
  Column<GpuEvent> gpu_events;        // By start.

  Counters counters;
  std::vector<std::string> warnings;  // Repairs and odd content, as whole sentences.

  // The top-level JSON around the events, valid once they are put between the two: `head` ends
  // with the event array's `[`, and `tail` holds its `]`.
  std::string head;
  std::string tail;
  uint64_t text_bytes = 0;  // The uncompressed size.
  std::shared_ptr<const TextLayout> layout;

  std::string_view operator[](StringId id) const { return strings[id]; }
};

// Told the share of a pass that is done, from 0 to 1, by one thread at a time.
using ProgressCallback = std::function<void(double)>;

struct ReadOptions {
  int threads = 0;            // 0 for the cores that the process may use.
  bool strict = false;        // Refuse what would be repaired.
  bool keep_frames = false;   // Fill Trace::frames.
  bool will_rewrite = false;  // Keep a pipe's bytes in a temporary file, for the second pass.
  size_t run_bytes = size_t{1} << 19;
  ProgressCallback progress;
};

// Thrown for a file that is something else, as against a trace that is damaged.
class NotATraceError : public Error {
 public:
  using Error::Error;
};

// Reads a plain, gzip or zstd trace, or standard input for "-". Throws Error.
Trace ReadTrace(const std::string& path, const ReadOptions& options = {});

}  // namespace tracecost::trace
