// The line of the user's Python that a kernel came from, written `model.py:12 in forward`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tracecost::trace {

// Reads a printed FX graph, where `# File: model.py:12 in forward, code: ...` precedes its nodes.
class GraphLines {
 public:
  void Add(std::string_view line);
  // The line of the first of `nodes` that has one outside PyTorch itself; else empty.
  std::string UserLineOf(const std::vector<std::string>& nodes) const;

 private:
  std::vector<std::string> lines_;
  std::unordered_map<std::string, size_t> line_of_node_;
};

// Reads the `inductor_provenance_tracking_kernel_stack_traces` artifact: lines by kernel name.
std::map<std::string, std::string> UserLinesOfStacks(std::string_view json);

}  // namespace tracecost::trace
