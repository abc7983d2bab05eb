// Picks the definition of one kernel, or says why there is none.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sources/catalog.h"
#include "tracecost/trace/recorded_args.h"

namespace tracecost::trace {

// What a trace knows of a kernel.
struct Evidence {
  SourceLanguage language = SourceLanguage::kTriton;
  std::string_view event_name;
  std::string launcher_name;  // Of the op that inductor wrapped around the launch, if any.
  std::string hash;
  std::vector<RecordedInput> inputs;
  GraphIdentity graph;
  int device = 0;
};

// kNamesake: the name is defined, but with another hash or in another graph.
enum class Outcome : uint8_t { kFound, kAbsent, kAmbiguous, kNamesake };

struct Choice {
  Outcome outcome = Outcome::kAbsent;
  const Definition* definition = nullptr;
};

Choice Choose(const Catalog& catalog, const Evidence& evidence);

// A GPU event's name as the source spells it: `triton__0d1d2de` is `triton_`.
std::string_view FunctionName(std::string_view event_name);

}  // namespace tracecost::trace
