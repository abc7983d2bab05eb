// -o, for the commands that write a trace back as JSON only.
#pragma once

#include <string>

#include "tools/cli/command.h"
#include "tracecost/trace/error.h"
#include "tracecost/trace/output_file.h"
#include "tracecost/trace/pftrace.h"

namespace tracecost {

struct JsonOutputFlag {
  std::string path;

  void AddTo(Command& command) {
    command.Add("-o,--output", &path, ".json, .json.gz, .json.zst, or -").Value("OUT").Required();
  }

  trace::OutputFile Open(const std::string& input) const {
    if (trace::IsPftraceName(path)) {
      throw Error(path + ": this command writes JSON; `tracecost annotate` makes a .pftrace of it");
    }
    return trace::OutputFile(path, {input});
  }

  std::string DisplayName() const { return path == "-" ? "standard output" : path; }
};

}  // namespace tracecost
