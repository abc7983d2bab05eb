// Which events get which args.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/analysis/analysis.h"
#include "tools/annotate/cost_objects.h"
#include "tracecost/trace/splice.h"

namespace tracecost {

// Which runs of a kernel carry its source.
enum class CodeRepetition : uint8_t { kEvery, kFirst, kNone };

class Annotations {
 public:
  // What one event gets. Either may be kNoRow.
  struct Item {
    RowId call;
    RowId source;
  };

  Annotations(const Analysis& analysis, CodeRepetition repetition);
  Annotations(const Annotations&) = delete;
  Annotations& operator=(const Annotations&) = delete;

  const trace::ArgsToAdd& args() const { return args_; }
  // The parts behind an AddedArgs::id, for a writer that stores each source once.
  const Item& item(uint32_t id) const { return items_[id]; }
  const CostObjects& objects() const { return objects_; }

 private:
  template <typename Event>
  void Add(const Event& event, RowId call, RowId source);
  void AddOps();
  void Render(const Item& item, std::string& out) const;

  const Analysis& analysis_;
  CodeRepetition repetition_;
  CostObjects objects_;
  std::vector<Item> items_;
  std::vector<std::string> code_members_;  // By source; empty until it is used.
  trace::ArgsToAdd args_;
};

}  // namespace tracecost
