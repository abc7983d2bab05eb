// Reads traces that a test spells out, and describes the result.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/scratch_folder.h"
#include "tracecost/trace/splice.h"
#include "tracecost/trace/trace.h"

namespace tracecost::test {

inline std::string Slice(std::string_view cat, std::string_view name, double ts, double dur,
                         std::string_view args = "", int pid = 1, int tid = 1) {
  return fmt::format(
      R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": {}, "ts": {}, "dur": {}, "args": {{{}}}}})",
      cat, name, pid, tid, ts, dur, args);
}

inline std::string Document(const std::vector<std::string>& events) {
  return fmt::format(
      "{{\"schemaVersion\": 1,\n\"traceEvents\": [\n  {}\n],\n\"traceName\": \"t\"}}",
      fmt::join(events, ",\n  "));
}

inline trace::Trace Read(std::string_view text, const trace::ReadOptions& options = {}) {
  const ScratchFolder folder;
  return trace::ReadTrace(folder.Write("t.json", text), options);
}

// The message, after the file's name; empty if the text is read.
inline std::string ErrorOf(std::string_view text, const trace::ReadOptions& options = {}) {
  try {
    Read(text, options);
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(message.find("t.json: ") + 8);
  }
  return "";
}

inline std::string Written(const trace::Trace& trace, const trace::ArgsToAdd& args = {}) {
  const ScratchFolder folder;
  trace::OutputFile output(folder.PathOf("out.json"));
  trace::WriteWithArgs(trace, args, {}, output, {.threads = 1});
  output.Commit();
  return folder.Read("out.json");
}

// All that the tables say, without what depends on the order of the file.
inline std::string Describe(const trace::Trace& trace) {
  std::string text;
  const auto describe = [&](const auto& row) {
    text += fmt::format("\n{} {} {} {} {}", trace[row.name], row.thread, row.start_ns, row.end_ns,
                        trace[row.args]);
  };
  for (const trace::SpanTable* table :
       {&trace.ops, &trace.annotations, &trace.modules, &trace.frames}) {
    for (const trace::Span& span : *table) describe(span);
  }
  for (const trace::RuntimeCall& call : trace.runtime_calls) describe(call);
  for (const trace::GpuEvent& event : trace.gpu_events) {
    describe(event);
    text += fmt::format(" launch {} op {}", event.launch, event.op);
  }
  return text;
}

}  // namespace tracecost::test
