#include <fmt/format.h>

#include <iterator>
#include <queue>
#include <set>
#include <utility>
#include <vector>

#include "tracecost/trace/added_tracks.h"
#include "tracecost/trace/json_cursor.h"
#include "tracecost/trace/json_text.h"

namespace tracecost::trace {
namespace {

// Above Linux's thread ids and Kineto's stream numbers.
constexpr int64_t kFirstAddedTid = 1'900'000'000;

class JsonTracks : public TrackSink {
 public:
  JsonTracks(const Trace& trace, const std::function<void(std::string_view)>& write)
      : trace_(trace), write_(write) {
    for (const Thread& thread : trace.threads) {
      if (const auto tid = ParseInteger(trace[thread.tid])) taken_tids_.insert(*tid);
    }
  }

  void StartCounter(ThreadId beside, std::string_view name, std::string_view unit) override {
    StartSlices(beside, name);
    unit_.clear();
    AppendJsonString(unit_, unit);
  }

  void AddValue(int64_t time_ns, double value) override {
    Begin('C', name_, 0, time_ns);
    fmt::format_to(std::back_inserter(event_), R"(,"args":{{{}:{}}}}})", unit_, value);
    write_(event_);
  }

  void StartSlices(ThreadId beside, std::string_view name) override {
    pid_ = trace_[trace_.threads[beside].pid];
    if (pid_.empty()) pid_ = "0";
    name_ = name;
    busy_ = {};
    free_ = {};
  }

  void AddSlice(int64_t start_ns, int64_t end_ns, std::string_view name,
                std::string_view args) override {
    Begin('X', name, TakeRow(start_ns, end_ns), start_ns);
    event_ += R"(,"dur":)";
    AppendNanosAsMicros(event_, end_ns - start_ns);
    event_.append(R"(,"args":)").append(args).append("}");
    write_(event_);
  }

 private:
  template <typename Item>
  using LeastFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

  // The first tid of this track that is free at the time.
  int64_t TakeRow(int64_t start_ns, int64_t end_ns) {
    // Perfetto reads times as doubles, so slices that touch could seem to overlap.
    const int64_t slack_ns = start_ns >> 51;
    for (; !busy_.empty() && busy_.top().first + slack_ns <= start_ns; busy_.pop()) {
      free_.push(busy_.top().second);
    }
    if (free_.empty()) free_.push(NewRow(start_ns));
    const int64_t tid = free_.top();
    free_.pop();
    busy_.emplace(end_ns, tid);
    return tid;
  }

  int64_t NewRow(int64_t time_ns) {
    while (taken_tids_.contains(next_tid_)) ++next_tid_;
    Begin('M', "thread_name", next_tid_, time_ns);
    event_ += R"(,"args":{"name":)";
    AppendJsonString(event_, name_);
    write_(event_ += "}}");
    return next_tid_++;
  }

  void Begin(char phase, std::string_view name, int64_t tid, int64_t time_ns) {
    event_.clear();
    fmt::format_to(std::back_inserter(event_),
                   R"({{"ph":"{}","cat":"{}","pid":{},"tid":{},"name":)", phase, kAddedCategory,
                   pid_, tid);
    AppendJsonString(event_, name);
    event_ += R"(,"ts":)";
    AppendNanosAsMicros(event_, time_ns);
  }

  const Trace& trace_;
  const std::function<void(std::string_view)>& write_;
  std::set<int64_t> taken_tids_;
  int64_t next_tid_ = kFirstAddedTid;
  std::string event_;

  std::string_view pid_;
  std::string name_;
  std::string unit_;                              // Quoted.
  LeastFirst<std::pair<int64_t, int64_t>> busy_;  // Until when, and the tid.
  LeastFirst<int64_t> free_;
};

}  // namespace

void WriteTracksAsJson(const Trace& trace, const AddedTracks& tracks,
                       const std::function<void(std::string_view event)>& write) {
  JsonTracks sink(trace, write);
  tracks(sink);
}

}  // namespace tracecost::trace
