#include "tracecost/trace/rewrite.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tracecost::trace {

void TextEdit::Replace(std::string_view part, std::string_view replacement) {
  changes_.push_back({part, replacements_.size(), replacement.size()});
  replacements_ += replacement;
}

void TextEdit::Apply(std::string_view text, std::string& out) {
  std::ranges::sort(changes_, {}, [](const Change& change) {
    return std::tuple(change.part.data(), change.part.size(), change.offset);
  });
  const char* copied = text.data();
  for (const Change& change : changes_) {
    out.append(copied, change.part.data());
    out.append(replacements_, change.offset, change.size);
    copied = change.part.data() + change.part.size();
  }
  out.append(copied, text.data() + text.size());
  Clear();
}

void TextEdit::Clear() {
  changes_.clear();
  replacements_.clear();
}

class EventWriter::Worker : public RunWorker {
 public:
  Worker(EventWriter& writer, EventEditor editor)
      : writer_(writer), editor_(std::move(editor)), block_(writer.output_.compression()) {}

  void Transform(const Run& run) override {
    text_.clear();
    kept_ = 0;
    for (EventWalker events(run); events.Next(); edit_.Clear()) {
      if (!editor_(*events, edit_)) continue;
      text_ += kept_++ == 0 ? "\n" : ",\n";
      edit_.Apply((*events).text, text_);
    }
    block_.Pack(text_);
  }

  void Commit() override {
    if (kept_ == 0) return;
    if (writer_.events_written_ > 0) writer_.output_.Write(",");
    writer_.output_.Append(block_);
    writer_.events_written_ += kept_;
  }

 private:
  EventWriter& writer_;
  EventEditor editor_;
  TextEdit edit_;
  std::string text_;
  OutputBlock block_;
  uint64_t kept_ = 0;
};

void EventWriter::Copy(const Trace& trace, const PassOptions& options, const EventEditor& editor) {
  ForEachRun(trace, options, [&] { return std::make_unique<Worker>(*this, editor); });
}

void EventWriter::Add(std::string_view event) {
  output_.Write(events_written_++ == 0 ? "\n" : ",\n");
  output_.Write(event);
}

}  // namespace tracecost::trace
