// The events of a run, as they are written.
#pragma once

#include <string_view>

#include "tracecost/trace/events.h"
#include "tracecost/trace/json_cursor.h"
#include "tracecost/trace/runs.h"

namespace tracecost::trace {

// Views of the run's text. Each field is a JSON value as written, quotes included, and is empty if
// the event lacks it. Unquoted, DecodeString, ParseInteger and ParseMicrosAsNanos read them.
struct EventText {
  std::string_view text;       // From `{` to `}`.
  EventPosition position = 0;  // As in the rows of Trace.
  std::string_view ph;
  std::string_view cat;
  std::string_view name;
  std::string_view pid;
  std::string_view tid;
  std::string_view ts;
  std::string_view dur;
  std::string_view id;
  std::string_view args;
  std::string_view scope;          // `s`, of an instant.
  std::string_view binding_point;  // `bp`, of a flow's end.
  std::string_view bind_id;        // Of a slice that carries its own flow.

  // 0 if it has none.
  char phase() const { return ph.size() == 3 ? ph[1] : '\0'; }
  bool is_flow() const { return phase() == 's' || phase() == 't' || phase() == 'f'; }
};

//   for (EventWalker events(run); events.Next();) Use(*events);
class EventWalker {
 public:
  explicit EventWalker(const Run& run) : run_(run), cursor_(run.text) {}

  bool Next();
  const EventText& operator*() const { return event_; }

 private:
  Run run_;
  JsonCursor cursor_;
  EventText event_;
};

}  // namespace tracecost::trace
