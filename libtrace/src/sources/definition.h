// One kernel as a log or file defines it, with all that can tell it from others of its name.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/trace/kernel_sources.h"

namespace tracecost::trace {

enum class Direction : uint8_t { kUnknown, kForward, kBackward };  // Inference counts as forward.

// Which compiled graph a kernel belongs to, as far as a log or a trace says.
struct GraphIdentity {
  std::optional<int> rank;
  std::string process;
  std::string compile_id;  // `0/1`
  Direction direction = Direction::kUnknown;

  auto operator<=>(const GraphIdentity&) const = default;
};

struct Parameter {
  std::string type;                    // `*bf16`, `i32`; empty if the signature omits it.
  std::optional<int64_t> fixed_value;  // Of a size that the body sets: `xnumel = 100`.
};

struct Definition {
  KernelSource source;
  std::string event_name;  // What the profiler calls it: often `triton_`, or `graph_0_cpp_fused_0`.
  std::string body;        // The source alone, as its file in inductor's cache holds it.
  std::string body_hash;   // Recomputed, where `source.hash` is the one that the log states.
  bool states_hash = false;
  bool is_complete = true;
  size_t likeness = 0;  // Equal for bodies that differ only in the GPU that they were compiled for.
  std::vector<Parameter> parameters;  // Without the block sizes, like an op's recorded inputs.
  std::vector<std::string> graph_nodes;
  std::set<GraphIdentity> graphs;
};

// Whether a line is `NAME = async_compile.triton(..., '''` or its C++ twin.
bool OpensBlock(std::string_view line);

// Describes a block: comments, opening line, source and closing line, each ending in a newline.
// Text without an opening line is taken for a bare Triton source.
Definition ParseDefinition(std::string code);

// The body as it would read had it been compiled for another GPU of the same machine.
std::string BodyForDevice(const Definition& definition, int device);

}  // namespace tracecost::trace
