// Writes a trace's events back as JSON, dropped or edited. What is not edited keeps its bytes.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/trace/event_text.h"
#include "tracecost/trace/output_file.h"
#include "tracecost/trace/runs.h"

namespace tracecost::trace {

// Changes to one piece of text.
class TextEdit {
 public:
  // `part` is a view of the text; an empty one inserts. Parts come in any order, and don't overlap.
  void Replace(std::string_view part, std::string_view replacement);
  // Appends the edited text to `out`, and forgets the changes.
  void Apply(std::string_view text, std::string& out);
  void Clear();

 private:
  struct Change {
    std::string_view part;
    size_t offset;  // Into replacements_.
    size_t size;
  };

  std::vector<Change> changes_;
  std::string replacements_;
};

// Returns whether to keep the event. Each thread calls a copy of its own, so what is captured by
// value needs no lock.
using EventEditor = std::function<bool(const EventText& event, TextEdit& edit)>;

// The inside of an event array, from any number of traces. The caller writes what surrounds it:
//
//   output.Write(trace.head);
//   EventWriter(output).Copy(trace, options, editor);
//   output.Write(trace.tail);
//   output.Commit();
class EventWriter {
 public:
  explicit EventWriter(OutputFile& output) : output_(output) {}

  // Edits and compresses on all cores, and keeps the order of the events.
  void Copy(const Trace& trace, const PassOptions& options, const EventEditor& editor);
  // Writes one new event: a whole JSON object.
  void Add(std::string_view event);

  uint64_t events_written() const { return events_written_; }

 private:
  class Worker;

  OutputFile& output_;
  uint64_t events_written_ = 0;
};

}  // namespace tracecost::trace
