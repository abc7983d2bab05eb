// Tracks that are drawn beside a trace's own, in either output format.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tracecost/trace/trace.h"

namespace tracecost::trace {

// The category of every event on an added track.
inline constexpr std::string_view kAddedCategory = "tracecost";

// Takes one track after another, and each track's events in order of time. `beside` is any thread
// of the process to draw the track in. A track that gets no event is left out.
class TrackSink {
 public:
  virtual ~TrackSink() = default;

  // Perfetto calls the track `name unit`.
  virtual void StartCounter(ThreadId beside, std::string_view name, std::string_view unit) = 0;
  virtual void AddValue(int64_t time_ns, double value) = 0;

  virtual void StartSlices(ThreadId beside, std::string_view name) = 0;
  // Slices may overlap. `args` is a JSON object.
  virtual void AddSlice(int64_t start_ns, int64_t end_ns, std::string_view name,
                        std::string_view args) = 0;
};

using AddedTracks = std::function<void(TrackSink&)>;

// Passes the tracks to `write` as JSON events, one at a time. Each gets a `tid` that the trace
// doesn't use, and more than one where its slices overlap.
void WriteTracksAsJson(const Trace& trace, const AddedTracks& tracks,
                       const std::function<void(std::string_view event)>& write);

}  // namespace tracecost::trace
