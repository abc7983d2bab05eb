// The first pass over the event array.
//
// Finding each event's end exactly costs as much as all the rest, so the text is cut by a guess and
// the pieces are decoded on all cores. Pieces are accepted in order: a clean parse from a proven
// start proves the cut. Text that is left unproven is carried into the next piece.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "read/damage.h"
#include "read/envelope.h"
#include "read/table_builder.h"
#include "read/text_layout.h"

namespace tracecost::trace {

struct AfterEvents {
  std::optional<std::string> tail;  // As in the file; nothing if the array is never closed.
  uint64_t tail_offset = 0;
  uint64_t text_bytes = 0;
};

// Fills the tables, and the layout's runs.
AfterEvents ReadEvents(Input& input, const Head& head, const ReadOptions& options,
                       TableBuilder& tables, TextLayout& layout, Damage& damage);

}  // namespace tracecost::trace
