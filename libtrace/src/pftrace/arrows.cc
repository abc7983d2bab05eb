#include <algorithm>
#include <vector>

#include "pftrace/records.h"

namespace tracecost::trace::pftrace {
namespace {

struct FlowEvent {
  Key key;
  FlowKind kind;
  FlowPoint point;

  int64_t time_ns() const { return key.minor; }
};

class ArrowWriter {
 public:
  explicit ArrowWriter(Sorter& timeline) : timeline_(timeline) {}

  // `flow` holds the events of one id, by time.
  void Add(const std::vector<FlowEvent>& flow) {
    // Clock skew can put a kernel before its launch, so the first start counts from the outset.
    auto tail = std::ranges::find(flow, kFlowStart, &FlowEvent::kind);
    if (tail == flow.end()) return;
    for (auto event = flow.begin(); event != flow.end(); ++event) {
      if (event->kind != kFlowStart) {
        ++arrows_;
        AddEnd(*tail);
        AddEnd(*event);
      }
      if (event->kind != kFlowFinish) tail = event;
    }
  }

  void Finish() { timeline_.Take(chunk_); }

 private:
  void AddEnd(const FlowEvent& event) {
    const uint64_t slice = event.key.ordinal - (event.point.binding == Binding::kSameEvent ? 0 : 1);
    chunk_.AddValue(TimelineKey(kArrowEnd, event.point.track, event.time_ns(), slice), kArrowEnd,
                    ArrowEnd{event.point, arrows_});
    if (chunk_.full()) timeline_.Take(chunk_);
  }

  Sorter& timeline_;
  Chunk chunk_;
  uint64_t arrows_ = 0;
};

}  // namespace

void AddArrows(Sorter& flows, Sorter& timeline) {
  ArrowWriter writer(timeline);
  std::vector<FlowEvent> flow;
  while (const Record* record = flows.Next()) {
    const Key& key = record->key;
    if (!flow.empty() && (flow[0].key.major != key.major || flow[0].key.group != key.group)) {
      writer.Add(flow);
      flow.clear();
    }
    flow.push_back({key, static_cast<FlowKind>(record->kind), record->As<FlowPoint>()});
  }
  writer.Add(flow);
  writer.Finish();
}

}  // namespace tracecost::trace::pftrace
