// The `tracecost` object that annotation adds to events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/analysis/analysis.h"
#include "tools/analysis/context.h"
#include "tools/analysis/totals.h"

namespace tracecost {

// A step repeats a few hundred signatures, so what their calls share is spelled out once.
class CostObjects {
 public:
  explicit CostObjects(const Analysis& analysis);

  // Appends the object of the call's op, with its braces. Safe on all threads at once.
  void Append(RowId call, std::string& out) const;

 private:
  void SpellSharedParts();
  void SumOpsWithSeveralCalls();
  void AppendModule(const Call& call, std::string& out) const;
  void AppendInductorProfile(const Call& call, std::string& out) const;

  const Analysis& analysis_;
  std::optional<ModuleFinder> modules_;
  std::unordered_map<trace::StringId, std::string> names_;
  std::unordered_map<trace::StringId, std::string> inputs_;
  std::vector<std::string> figures_;  // By costing, for a call that has all of it.
  std::vector<std::string> remarks_;  // By costing.
  // An op that replays a graph has a call for each kernel, but one object.
  std::unordered_map<RowId, Totals> graph_ops_;
};

}  // namespace tracecost
