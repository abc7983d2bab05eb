#include "tracecost/trace/event_text.h"

namespace tracecost::trace {
namespace {

std::string_view* FieldNamed(EventText& event, std::string_view key) {
  if (key == "ph") return &event.ph;
  if (key == "ts") return &event.ts;
  if (key == "pid") return &event.pid;
  if (key == "tid") return &event.tid;
  if (key == "cat") return &event.cat;
  if (key == "dur") return &event.dur;
  if (key == "name") return &event.name;
  if (key == "args") return &event.args;
  if (key == "id" || key == "id2") return &event.id;
  if (key == "bp") return &event.binding_point;
  if (key == "s") return &event.scope;
  return key == "bind_id" ? &event.bind_id : nullptr;
}

}  // namespace

bool EventWalker::EnterEvent() {
  while (cursor_.Peek() != '{') {
    if (cursor_.Take().empty()) return false;
  }
  event_ = {.text = {cursor_.at(), 1}};
  return cursor_.Enter('{');
}

[[gnu::flatten]] bool EventWalker::ReadUpToArgs() {
  JsonCursor cursor = cursor_;  // A local stays in registers.
  while (cursor.More()) {
    std::string_view* field = FieldNamed(event_, Unquoted(cursor.Take()));
    if (field == &event_.args && cursor.Peek() == '{') {
      cursor_ = cursor;
      return true;
    }
    const std::string_view value = cursor.Take();
    if (field != nullptr) *field = value;
  }
  cursor_ = cursor;
  const char* start = event_.text.data();
  event_.text = {start, static_cast<size_t>(cursor.at() - start)};
  const char* brace = event_.args.starts_with('{') ? event_.args.data() : start;
  event_.position = run_.position + (brace + 1 - run_.text.data());
  return false;
}

}  // namespace tracecost::trace
