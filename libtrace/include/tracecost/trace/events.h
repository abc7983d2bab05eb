// The rows that a trace is read into. Times are integer nanoseconds on the trace's own clock.
#pragma once

#include <cstdint>
#include <limits>

#include "tracecost/trace/string_pool.h"

namespace tracecost::trace {

// An index into one of a trace's tables.
using RowId = uint32_t;
inline constexpr RowId kNoRow = std::numeric_limits<RowId>::max();

// An index into Trace::threads. A GPU stream is a thread too.
using ThreadId = uint32_t;

// Where an event's text lies in the stream that ForEachRun replays: the offset just past the `{`
// of its args or, if it has none, just past its own `{`. Unique per event, and inside its text.
using EventPosition = uint64_t;

struct Thread {
  StringId pid;  // As JSON text, since both numbers and strings occur.
  StringId tid;
  uint32_t process;  // Equal for the threads of one pid.
};

// A host-side range: an op, an annotation, an nn.Module call or a Python frame.
struct Span {
  int64_t start_ns;
  int64_t end_ns;
  EventPosition position;
  uint32_t external_id;  // 0 if absent. Ids are folded to 32 bits.
  ThreadId thread;
  StringId name;
  StringId args;      // For DecodeArgs. Equal ids mean equal inputs.
  int32_t sequence;   // Autograd's `Sequence number`, or -1.
  bool is_backward;   // The backward side of `sequence`: `Fwd thread id` is above 0.
  bool has_args_key;  // False for an event written without `args`.
};

// A runtime or driver call: a launch, a copy, a sync.
struct RuntimeCall {
  int64_t start_ns;
  int64_t end_ns;
  EventPosition position;
  uint32_t correlation;  // 0 if absent.
  ThreadId thread;
  StringId name;
  StringId args;  // ROCm records sizes and grids here rather than on the GPU event.
};

enum class GpuKind : uint8_t { kKernel, kMemcpy, kMemset };

// A kernel, memcpy or memset.
struct GpuEvent {
  int64_t start_ns;
  int64_t end_ns;
  EventPosition position;
  uint32_t correlation;
  uint32_t external_id;
  ThreadId thread;  // Its stream.
  StringId name;
  StringId args;
  StringId embedded_code;  // The `triton_code` of a trace that is already annotated.
  RowId launch;            // Into Trace::runtime_calls, or kNoRow.
  RowId op;                // Into Trace::ops, or kNoRow.
  int64_t sequence;        // A collective's `Seq`, or -1.
  int16_t device;
  GpuKind kind;
  bool is_communication;
  bool is_graph_replay;  // Its launch replays a CUDA or HIP graph.
  bool has_bad_start;    // It sits at time zero, far from the rest: keep it out of timelines.
  bool has_args_key;

  // A negative or impossible duration has been cut to what fits, with a warning.
  int64_t duration_ns() const { return end_ns - start_ns; }
};

}  // namespace tracecost::trace
