#include "tracecost/trace/splice.h"

#include <algorithm>
#include <span>
#include <utility>

#include "read/json_tokens.h"
#include "tracecost/trace/event_text.h"
#include "tracecost/trace/json_cursor.h"

namespace tracecost::trace {
namespace {

class SpliceWorker : public RunWorker {
 public:
  SpliceWorker(const Trace& trace, const ArgsToAdd& args, bool replaces_tracks, OutputFile& output)
      : must_walk_events_(trace.counters.events_with_args_to_replace > 0),
        replaces_tracks_(replaces_tracks),
        args_(args),
        output_(output),
        block_(output.compression()) {}

  void Transform(const Run& run) override {
    const auto first_at = [&](EventPosition position) {
      return std::ranges::lower_bound(args_.events, position, {}, &AddedArgs::position);
    };
    const std::span<const AddedArgs> added(first_at(run.position),
                                           first_at(run.position + run.text.size()));
    if (added.empty() && !must_walk_events_) return block_.Pack(run.text);

    text_.clear();
    rest_ = run.text;
    if (must_walk_events_) {
      ReplaceArgs(run, added);
    } else {
      for (const AddedArgs& one : added)
        Insert(one, run.text.data() + (one.position - run.position));
    }
    text_ += rest_;
    block_.Pack(text_);
  }

  void Commit() override { output_.Append(block_); }

 private:
  void CopyUpTo(const char* place) {
    text_.append(rest_.data(), place);
    SkipTo(place);
  }
  void SkipTo(const char* place) { rest_.remove_prefix(place - rest_.data()); }

  // `place` is just past a `{`.
  void Insert(const AddedArgs& added, const char* place) {
    CopyUpTo(place);
    if (!added.has_args_key) text_ += "\"args\":{";
    args_.render(added.id, text_);
    if (!added.has_args_key) text_ += '}';
    if (rest_[SkipSpace(rest_, 0)] != '}') text_ += ',';
  }

  void ReplaceArgs(const Run& run, std::span<const AddedArgs> added) {
    for (EventWalker events(run); events.Next();) {
      const EventText& event = *events;
      while (!added.empty() && added.front().position < event.position) added = added.subspan(1);
      const bool is_target = !added.empty() && added.front().position == event.position;
      if (replaces_tracks_ && Unquoted(event.cat) == kAddedCategory) {
        Drop(event.text);
      } else if (event.args.starts_with('{')) {
        ReplaceInObject(event.args, is_target ? &added.front() : nullptr);
      } else if (is_target && event.args.empty()) {
        Insert(added.front(), event.text.data() + 1);
      } else if (is_target && (event.args == "null" || event.args == "[]")) {
        CopyUpTo(event.args.data());
        text_ += '{';
        args_.render(added.front().id, text_);
        text_ += '}';
        SkipTo(event.args.data() + event.args.size());
      }
    }
  }

  // With the comma before it. The file's first event has none, and is emptied instead.
  void Drop(std::string_view event) {
    const std::string_view before(rest_.data(), event.data() - rest_.data());
    const size_t comma = before.rfind(',');
    CopyUpTo(before.data() + std::min(comma, before.size()));
    if (comma == std::string_view::npos) text_ += "{}";
    SkipTo(event.data() + event.size());
  }

  // The members that stay keep their bytes, with the white space before them.
  void ReplaceInObject(std::string_view object, const AddedArgs* added) {
    CopyUpTo(object.data() + 1);
    bool needs_comma = added != nullptr;
    if (added != nullptr) args_.render(added->id, text_);
    ForEachMember(object, [&](std::string_view key, std::string_view value) {
      const size_t next = SkipSpace(rest_, 0);
      const bool has_comma = rest_[next] == ',';
      const char* end = value.data() + value.size();
      if (IsAddedArg(key)) return SkipTo(end);
      if (needs_comma && !has_comma) text_ += ',';
      if (!needs_comma && has_comma) rest_.remove_prefix(next + 1);
      CopyUpTo(end);
      needs_comma = true;
    });
  }

  bool must_walk_events_;
  bool replaces_tracks_;
  const ArgsToAdd& args_;
  OutputFile& output_;
  OutputBlock block_;
  std::string text_;
  std::string_view rest_;  // Of the run, still to be copied.
};

}  // namespace

bool IsAddedArg(std::string_view key) {
  return key == "tracecost" || key == "triton_code" || key == "cpp_code";
}

void WriteWithArgs(const Trace& trace, const ArgsToAdd& args, const AddedTracks& tracks,
                   OutputFile& output, const PassOptions& options) {
  output.Write(trace.head);
  ForEachRun(trace, options, [&] {
    return std::make_unique<SpliceWorker>(trace, args, static_cast<bool>(tracks), output);
  });
  if (tracks) {
    bool needs_comma = trace.counters.events > 0;
    WriteTracksAsJson(trace, tracks, [&](std::string_view event) {
      if (std::exchange(needs_comma, true)) output.Write(",\n");
      output.Write(event);
    });
  }
  output.Write(trace.tail);
}

}  // namespace tracecost::trace
