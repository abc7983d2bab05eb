// The processes and tracks of the output, and their descriptors.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pftrace/packet_stream.h"
#include "pftrace/records.h"
#include "tracecost/trace/event_text.h"

namespace tracecost::trace::pftrace {

enum class TrackKind : uint8_t { kProcess, kThread, kSlices, kCounter };

// `pid` and `tid` are JSON tokens. `5555` and `"5555"` are one thread, as old traces need.
class Tracks {
 public:
  explicit Tracks(PacketStream& packets) : packets_(packets) {}

  TrackId Process(std::string_view pid);
  TrackId Thread(std::string_view pid, std::string_view tid);
  // Always a new track. `parent` is a process, or 0 for the top level.
  TrackId Add(TrackKind kind, TrackId parent, std::string name);
  // Takes a name, a label or a sort index from an `M` event.
  void Describe(const EventText& event);

  // Once all tracks are known.
  void WriteDescriptors();
  // One more row beside `track`, for slices that overlap. Returns its uuid; a track's is its id.
  uint64_t WriteLane(TrackId track);

  size_t size() const { return tracks_.size(); }

 private:
  struct Track {
    TrackKind kind;
    TrackId parent;
    std::string name;
    std::string label;
    int32_t number = 0;  // The pid or tid.
    std::optional<int32_t> sort_index;
  };

  Track& at(TrackId id) { return tracks_[id - 1]; }
  TrackId Numbered(TrackKind kind, TrackId parent, std::string_view token);
  void WriteDescriptor(uint64_t uuid, const Track& track);

  PacketStream& packets_;
  std::vector<Track> tracks_;
  std::map<std::pair<TrackId, std::string>, TrackId> numbered_;
  int32_t stand_ins_ = 0;
  uint64_t lanes_ = 0;
};

}  // namespace tracecost::trace::pftrace
