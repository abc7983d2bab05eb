#include "tools/diff/sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "tools/output/units.h"
#include "tools/report/views/views.h"
#include "tracecost/trace/input.h"
#include "tracecost/trace/recorded_args.h"

namespace tracecost::diff {
namespace {

constexpr std::string_view kInferredMark = " [inferred]";

// Turns a report's rows into those of a sample.
class RowReader {
 public:
  RowReader(const Analysis& analysis, const SampleOptions& options)
      : analysis_(analysis), options_(options), grouper_(analysis) {}

  // Their figures are in `whole`.
  std::vector<SampleRow> RowsOf(std::span<const RowId> calls) {
    const std::vector<Row> rows = grouper_.Group(calls, options_.view).rows;
    if (options_.view == View::kModule) return ModuleRows(rows);
    std::vector<SampleRow> read;
    for (const Row& row : rows) {
      std::string_view name = row.name;
      if (name.ends_with(kInferredMark)) name.remove_suffix(kInferredMark.size());
      // A source's hash covers its name, so it changes when the kernel is renumbered.
      const bool is_hash = options_.view == View::kSource && row.source != kNoRow;
      read.push_back({.name = std::string(name),
                      .variant = is_hash ? "" : row.variant,
                      .input_dims = row.input_dims,
                      .input_types = row.input_types,
                      .is_triton = row.category == cost::Category::kTriton,
                      .whole = {row.sums, InputsHash(row.calls)}});
    }
    return read;
  }

 private:
  // torch.compile wraps a model in an OptimizedModule, which an eager run's paths lack.
  std::vector<SampleRow> ModuleRows(const std::vector<Row>& rows) const {
    struct Level {
      size_t name_size = 0;  // Of the report's row, with a separator.
      std::string path;
      int depth = 0;
    };
    std::vector<Level> around(1);
    std::vector<SampleRow> read;
    for (size_t i = 0; i < rows.size(); ++i) {
      const Row& row = rows[i];
      around.resize(row.depth);
      const Level parent = around.back();
      const std::string own = row.name.substr(parent.name_size);
      const bool has_child = i + 1 < rows.size() && rows[i + 1].depth > row.depth;
      const bool is_wrapper = has_child && own.starts_with("OptimizedModule_") &&
                              rows[i + 1].sums.count == row.sums.count;
      const std::string path = parent.path.empty() ? own : parent.path + "/" + own;
      around.push_back(is_wrapper ? Level{row.name.size() + 1, parent.path, parent.depth}
                                  : Level{row.name.size() + 1, path, parent.depth + 1});
      if (is_wrapper || (options_.module_depth > 0 && parent.depth >= options_.module_depth)) {
        continue;
      }
      read.push_back({.name = path, .parent = parent.path, .whole = {row.sums, std::nullopt}});
    }
    return read;
  }

  std::optional<uint64_t> InputsHash(std::span<const RowId> calls) {
    uint64_t sum = 0;
    for (const RowId row : calls) {
      const trace::StringId args = OpLabel(analysis_, analysis_.calls[row]).args;
      const auto [entry, is_new] = hash_of_args_.try_emplace(args);
      if (is_new) {
        const trace::RecordedArgs decoded = trace::DecodeArgs(analysis_.trace[args]);
        const std::string inputs = decoded.input_dims_json + decoded.input_types_json;
        if (decoded.has_inputs) entry->second = std::hash<std::string>()(inputs);
      }
      if (!entry->second) return std::nullopt;
      sum += *entry->second;
    }
    return sum;
  }

  const Analysis& analysis_;
  const SampleOptions& options_;
  RowGrouper grouper_;
  std::unordered_map<trace::StringId, std::optional<uint64_t>> hash_of_args_;
};

// A step counts if it launched any GPU work, even if none of that was chosen.
std::map<int64_t, std::vector<RowId>> CallsByStep(const Analysis& analysis,
                                                  const Selection& selection,
                                                  std::span<const RowId> calls) {
  const Steps steps(analysis.trace);
  std::map<int64_t, std::vector<RowId>> by_step;
  for (RowId row = 0; row < analysis.calls.size(); ++row) {
    const Step* step = steps.Of(analysis, analysis.calls[row]);
    if (step == nullptr || analysis.calls[row].event_count == 0) continue;
    if (!selection.steps.empty() && std::ranges::count(selection.steps, step->number) == 0)
      continue;
    std::vector<RowId>& chosen = by_step[step->number];
    if (std::ranges::binary_search(calls, row)) chosen.push_back(row);
  }
  return by_step;
}

void WarnOfShortStep(const std::map<int64_t, std::vector<RowId>>& by_step, Sample& sample) {
  if (by_step.empty()) return;
  const auto [least, most] =
      std::ranges::minmax_element(by_step, {}, [](const auto& step) { return step.second.size(); });
  if (2 * least->second.size() >= most->second.size()) return;
  sample.warnings.push_back(
      fmt::format("{}: step {} has {} and step {} has {}; --step chooses the steps to compare",
                  sample.path, least->first, Plural(std::ssize(least->second), "call"), most->first,
                  FormatCount(std::ssize(most->second))));
}

}  // namespace

void Amount::Merge(const Amount& other) {
  sums.Merge(other.sums);
  if (inputs_hash && other.inputs_hash) {
    *inputs_hash += *other.inputs_hash;
  } else {
    inputs_hash.reset();
  }
}

std::string SampleRow::Key() const {
  return fmt::format("{} {} {}{}{}{}", name.size(), variant.size(), name, variant, input_dims,
                     input_types);
}

void SampleRow::Merge(const SampleRow& other) {
  whole.Merge(other.whole);
  in_steps.Merge(other.in_steps);
  step_ns.insert(step_ns.end(), other.step_ns.begin(), other.step_ns.end());
}

Sample SampleOf(const Analysis& analysis, const SampleOptions& options) {
  const std::vector<RowId> calls = SelectCalls(analysis, options.selection);
  Sample sample{.path = trace::DisplayName(analysis.trace.path),
                .device = analysis.device ? analysis.device->key : "",
                .timeline = TimelineOf(analysis, calls)};
  const CallSummer summer(analysis);
  sample.total.whole = {summer.Of(calls), std::nullopt};

  RowReader reader(analysis, options);
  std::unordered_map<std::string, size_t> row_of_key;
  const auto add = [&](SampleRow row) {
    const auto [entry, is_new] = row_of_key.try_emplace(row.Key(), sample.rows.size());
    is_new ? sample.rows.push_back(std::move(row)) : sample.rows[entry->second].Merge(row);
  };
  for (SampleRow& row : reader.RowsOf(calls)) add(std::move(row));

  const auto by_step = CallsByStep(analysis, options.selection, calls);
  std::vector<RowId> in_steps;
  for (const auto& [number, step_calls] : by_step) {
    const auto as_step = [&sample](SampleRow row) {
      row.step_ns = {{sample.steps.size(), row.whole.sums.measured_ns}};
      std::swap(row.whole, row.in_steps);
      return row;
    };
    sample.total.Merge(as_step({.whole = {summer.Of(step_calls), std::nullopt}}));
    for (SampleRow& row : reader.RowsOf(step_calls)) add(as_step(std::move(row)));
    sample.steps.push_back(number);
    in_steps.insert(in_steps.end(), step_calls.begin(), step_calls.end());
  }
  sample.timeline_of_steps = TimelineOf(analysis, in_steps);
  WarnOfShortStep(by_step, sample);
  return sample;
}

}  // namespace tracecost::diff
