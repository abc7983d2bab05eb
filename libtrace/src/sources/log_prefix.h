// What launchers and loggers put before a line of inductor's output, in every era:
//
//   [default3]:[rank3]:V1206 15:18:21.452000 1500233 graph.py:2030] [0/1] [__output_code] TEXT
//   [2023-12-21 13:33:53,446] [0/1] torch._inductor.graph.__output_code: [DEBUG] TEXT
//   DEBUG:torch._inductor.codecache.__output_code:TEXT
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracecost::trace {

// Views into the line. What the prefix lacks is empty.
struct LogLine {
  std::string_view launcher;  // The tags of srun, torchrun or mpirun, without `[rank3]:`.
  std::optional<int> rank;
  std::string_view process;
  std::string_view compile_id;
  std::string_view artifact;  // `output_code`, `aot_graphs`, ...
  bool has_logger_prefix = false;
  std::string_view text;
};

LogLine SplitLogLine(std::string_view line);

// A prefix of no known form, as TORCH_LOGS_FORMAT or a log collector gives. It is learnt from a
// line whose true start is known, and then removed from the lines that have it, whatever their
// digits.
class LearntPrefix {
 public:
  std::string_view Strip(std::string_view line);

 private:
  std::optional<std::string_view> After(std::string_view line) const;

  std::string prefix_;
};

}  // namespace tracecost::trace
