// One side of a diff. It keeps nothing of the trace, so the two are never in memory together.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/analysis/timeline.h"
#include "tools/report/rows.h"
#include "tools/report/selection.h"

namespace tracecost::diff {

struct Amount {
  RowSums sums;
  // The sum of a hash of each call's inputs; nothing if a call has none recorded.
  std::optional<uint64_t> inputs_hash = 0;

  void Merge(const Amount& other);
};

struct SampleRow {
  std::string name;
  std::string variant;
  std::string input_dims;
  std::string input_types;
  std::string parent;         // --by module: the name of the row that includes it.
  std::string original_name;  // If matching has renamed it.
  bool is_triton = false;

  Amount whole;
  Amount in_steps;
  std::vector<std::pair<size_t, int64_t>> step_ns;  // Steps by index, in any order, with repeats.

  // Equal for the rows of two samples that stand for the same thing.
  std::string Key() const;
  void Merge(const SampleRow& other);
};

struct Sample {
  std::string path;
  std::string device;          // Empty if unknown.
  std::vector<int64_t> steps;  // The numbers of those that launched GPU work.
  Timeline timeline;
  Timeline timeline_of_steps;
  SampleRow total;
  std::vector<SampleRow> rows;  // In the order of their first calls.
  std::vector<std::string> warnings;
};

struct SampleOptions {
  View view = View::kOp;
  Selection selection;
  int module_depth = 0;  // 0 for the whole tree.
};

Sample SampleOf(const Analysis& analysis, const SampleOptions& options);

}  // namespace tracecost::diff
