// The field numbers of Perfetto's protos (protos/perfetto/trace), as far as they are used here.
#pragma once

#include <cstdint>

namespace tracecost::trace::pftrace {

inline constexpr uint32_t kTracePacket = 1;

namespace packet {
enum : uint32_t {
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kCompressedPackets = 50,
  kTrackDescriptor = 60,
  kFirstOnSequence = 87,
};
inline constexpr uint32_t kOnlySequence = 1;
inline constexpr uint32_t kStateCleared = 1;
inline constexpr uint32_t kNeedsState = 2;
}  // namespace packet

namespace track_descriptor {
enum : uint32_t {
  kUuid = 1,
  kName = 2,
  kProcess = 3,
  kThread = 4,
  kParentUuid = 5,
  kCounter = 8,
  kSiblingOrderRank = 12,
  kProcessOrdering = 19,
  kThreadOrdering = 20,
};
inline constexpr uint32_t kExplicitOrdering = 1;
}  // namespace track_descriptor

namespace process_descriptor {
enum : uint32_t { kPid = 1, kLegacySortIndex = 3, kName = 6, kLabels = 8 };
}

namespace thread_descriptor {
enum : uint32_t { kPid = 1, kTid = 2, kLegacySortIndex = 3, kName = 5 };
}

namespace track_event {
enum : uint32_t {
  kCategoryIids = 3,
  kAnnotations = 4,
  kType = 9,
  kNameIid = 10,
  kTrackUuid = 11,
  kDoubleCounterValue = 44,
  kFlowIds = 47,
};
enum class Type : uint8_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
}  // namespace track_event

namespace annotation {
enum : uint32_t {
  kNameIid = 1,
  kBool = 2,
  kUint = 3,
  kInt = 4,
  kDouble = 5,
  kDictEntries = 11,
  kArrayValues = 12,
  kStringIid = 17,
};
}

// The tables of InternedData, and the fields of their entries.
enum class Table : uint8_t { kCategories = 1, kEventNames = 2, kArgNames = 3, kArgValues = 29 };

namespace interned {
enum : uint32_t { kIid = 1, kText = 2 };
}

}  // namespace tracecost::trace::pftrace
