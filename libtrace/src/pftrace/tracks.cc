#include "pftrace/tracks.h"

#include <algorithm>
#include <limits>
#include <protozero/pbf_writer.hpp>

#include "pftrace/fields.h"

namespace tracecost::trace::pftrace {
namespace {

// Perfetto wants numbers, and Kineto also writes names and negative ids. Those get a stand-in from
// here up, far above what Linux hands out.
constexpr int32_t kFirstStandIn = 2'000'000'000;

std::optional<int32_t> ToSortIndex(std::string_view token) {
  using Limits = std::numeric_limits<int32_t>;
  const std::optional<int64_t> index = ParseInteger(token);
  if (!index) return std::nullopt;
  return static_cast<int32_t>(std::clamp<int64_t>(*index, Limits::min(), Limits::max()));
}

}  // namespace

TrackId Tracks::Process(std::string_view pid) { return Numbered(TrackKind::kProcess, 0, pid); }

TrackId Tracks::Thread(std::string_view pid, std::string_view tid) {
  return Numbered(TrackKind::kThread, Process(pid), tid);
}

TrackId Tracks::Add(TrackKind kind, TrackId parent, std::string name) {
  tracks_.push_back({kind, parent, std::move(name)});
  return static_cast<TrackId>(tracks_.size());
}

TrackId Tracks::Numbered(TrackKind kind, TrackId parent, std::string_view token) {
  const std::optional<int64_t> number = ParseInteger(token);
  const std::string text = number ? std::to_string(*number) : DecodeString(token);
  TrackId& id = numbered_[{parent, text}];
  if (id != 0) return id;
  // Perfetto takes thread 0 of process 0, the first stream of an AMD GPU, for Linux's idle task.
  const int64_t lowest = parent != 0 && at(parent).number == 0 ? 1 : 0;
  const bool usable = number && *number >= lowest && *number < kFirstStandIn;
  id = Add(kind, parent, usable ? "" : text);
  at(id).number = usable ? static_cast<int32_t>(*number) : kFirstStandIn + stand_ins_++;
  return id;
}

void Tracks::Describe(const EventText& event) {
  const std::string_view what = Unquoted(event.name);
  const bool of_thread = what.starts_with("thread_");
  if (!of_thread && !what.starts_with("process_")) return;
  Track& track = at(of_thread ? Thread(event.pid, event.tid) : Process(event.pid));
  if (what.ends_with("_name")) track.name = DecodeString(FindMember(event.args, "name"));
  if (what.ends_with("_labels")) track.label = DecodeString(FindMember(event.args, "labels"));
  if (what.ends_with("_sort_index")) {
    track.sort_index = ToSortIndex(FindMember(event.args, "sort_index"));
  }
}

void Tracks::WriteDescriptors() {
  // Without this root, Perfetto ignores the ranks of processes and threads.
  std::string root;
  protozero::pbf_writer descriptor(root);
  descriptor.add_uint64(track_descriptor::kUuid, 0);
  descriptor.add_uint32(track_descriptor::kProcessOrdering, track_descriptor::kExplicitOrdering);
  descriptor.add_uint32(track_descriptor::kThreadOrdering, track_descriptor::kExplicitOrdering);
  packets_.AddPacket(packet::kTrackDescriptor, root);
  for (TrackId id = 1; id <= tracks_.size(); ++id) WriteDescriptor(id, at(id));
}

uint64_t Tracks::WriteLane(TrackId id) {
  Track lane = at(id);
  if (lane.kind == TrackKind::kThread || lane.kind == TrackKind::kProcess) {
    if (lane.name.empty()) lane.name = std::to_string(lane.number);
    lane = {TrackKind::kSlices, id, lane.name + " (overlap)"};
  }
  const uint64_t uuid = tracks_.size() + ++lanes_;
  WriteDescriptor(uuid, lane);
  return uuid;
}

void Tracks::WriteDescriptor(uint64_t uuid, const Track& track) {
  std::string message;
  protozero::pbf_writer descriptor(message);
  descriptor.add_uint64(track_descriptor::kUuid, uuid);
  if (track.sort_index)
    descriptor.add_int32(track_descriptor::kSiblingOrderRank, *track.sort_index);
  if (track.kind == TrackKind::kProcess) {
    protozero::pbf_writer process(descriptor, track_descriptor::kProcess);
    process.add_int32(process_descriptor::kPid, track.number);
    if (!track.name.empty()) process.add_string(process_descriptor::kName, track.name);
    if (!track.label.empty()) process.add_string(process_descriptor::kLabels, track.label);
    if (track.sort_index)
      process.add_int32(process_descriptor::kLegacySortIndex, *track.sort_index);
  } else if (track.kind == TrackKind::kThread) {
    protozero::pbf_writer thread(descriptor, track_descriptor::kThread);
    thread.add_int32(thread_descriptor::kPid, at(track.parent).number);
    thread.add_int32(thread_descriptor::kTid, track.number);
    if (!track.name.empty()) thread.add_string(thread_descriptor::kName, track.name);
    if (track.sort_index) thread.add_int32(thread_descriptor::kLegacySortIndex, *track.sort_index);
  } else {
    descriptor.add_string(track_descriptor::kName, track.name);
    if (track.parent != 0) descriptor.add_uint64(track_descriptor::kParentUuid, track.parent);
    if (track.kind == TrackKind::kCounter)
      descriptor.add_message(track_descriptor::kCounter, "", 0);
  }
  packets_.AddPacket(packet::kTrackDescriptor, message);
}

}  // namespace tracecost::trace::pftrace
