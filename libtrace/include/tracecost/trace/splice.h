// Writes a trace back by copying its bytes and splicing args in, so that all else survives.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/trace/added_tracks.h"
#include "tracecost/trace/output_file.h"
#include "tracecost/trace/runs.h"

namespace tracecost::trace {

struct AddedArgs {
  EventPosition position;
  bool has_args_key;
  uint32_t id;  // For ArgsToAdd::render.
};

struct ArgsToAdd {
  std::vector<AddedArgs> events;  // By position.
  // Appends one or more members, such as `"tracecost":{...}`. Called on all threads at once.
  std::function<void(uint32_t id, std::string& out)> render;
};

// `tracecost`, `triton_code` and `cpp_code`: the only args that annotation adds.
bool IsAddedArg(std::string_view key);

// Writes the whole document, and leaves Commit to the caller. Args that an earlier run added are
// dropped first, so annotating twice gives the same file. So are added tracks, if `tracks` is
// set.
void WriteWithArgs(const Trace& trace, const ArgsToAdd& args, const AddedTracks& tracks,
                   OutputFile& output, const PassOptions& options);

}  // namespace tracecost::trace
