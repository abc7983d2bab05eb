#include "pftrace/sorter.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tracecost::trace::pftrace {
namespace {

// A trace whose records fit in this never touches the disk.
constexpr size_t kSpillBytes = size_t{2} << 20;
constexpr size_t kReadBytes = size_t{16} << 10;

// A record as stored, before its body.
struct Header {
  int64_t major;
  int64_t minor;
  uint64_t ordinal_and_kind;
  uint32_t group;
  uint32_t size;
};

}  // namespace

void Chunk::Add(const Key& key, uint8_t kind) {
  entries_.push_back({key, static_cast<uint32_t>(body_start_),
                      static_cast<uint32_t>(bodies_.size() - body_start_), kind});
  body_start_ = bodies_.size();
}

void Chunk::RollBack(Mark mark) {
  entries_.resize(mark.records);
  sorted_ = std::min(sorted_, mark.records);
  bodies_.Truncate(body_start_ = mark.bytes);
}

void Chunk::Sort() {
  const auto earlier = [](const Entry& a, const Entry& b) { return a.key < b.key; };
  const auto unsorted = entries_.begin() + static_cast<ptrdiff_t>(sorted_);
  if (!std::is_sorted(unsorted, entries_.end(), earlier)) {
    std::stable_sort(unsorted, entries_.end(), earlier);
  }
  std::inplace_merge(entries_.begin(), unsorted, entries_.end(), earlier);
  sorted_ = entries_.size();
}

void Sorter::Take(Chunk& chunk, uint64_t first_ordinal) {
  if (chunk.entries_.empty()) return;
  chunk.Sort();
  Cursor& cursor = *heap_.emplace_back(std::make_unique<Cursor>());
  cursor.record.key = chunk.entries_.front().key;
  cursor.record.key.ordinal += first_ordinal;
  cursor.offset = spilled_bytes_ + unspilled_.size();
  for (const auto& [key, offset, size, kind] : chunk.entries_) {
    const Header header{key.major, key.minor, (key.ordinal + first_ordinal) << 8 | kind, key.group,
                        size};
    unspilled_.Append({reinterpret_cast<const char*>(&header), sizeof header});
    unspilled_.Append(chunk.bodies_.view().substr(offset, size));
  }
  cursor.end = spilled_bytes_ + unspilled_.size();
  chunk.RollBack({});

  if (unspilled_.size() < kSpillBytes) return;
  if (!spill_) spill_ = OpenTemporaryFile("the events while they are sorted");
  spill_->Write(unspilled_.view());
  spilled_bytes_ = cursor.end;
  unspilled_.Truncate(0);
}

const Record* Sorter::Next() {
  if (!merging_) {
    // A sorted array is a heap.
    std::ranges::stable_sort(
        heap_, [](const auto& a, const auto& b) { return a->record.key < b->record.key; });
    merging_ = true;
  } else if (!heap_.empty()) {
    if (!Advance(*heap_.front())) {
      std::swap(heap_.front(), heap_.back());
      heap_.pop_back();
    }
    SiftDownFirst();
  }
  if (heap_.empty()) return nullptr;
  Cursor& first = *heap_.front();
  if (!first.opened) first.opened = Advance(first);
  return &first.record;
}

bool Sorter::Advance(Cursor& cursor) {
  if (cursor.offset == cursor.end && cursor.used == cursor.buffer.size()) return false;
  Header header{};
  std::memcpy(&header, Read(cursor, sizeof header), sizeof header);
  cursor.record = {{header.major, header.group, header.minor, header.ordinal_and_kind >> 8},
                   static_cast<uint8_t>(header.ordinal_and_kind),
                   {Read(cursor, header.size), header.size}};
  return true;
}

const char* Sorter::Read(Cursor& cursor, size_t size) {
  std::string& buffer = cursor.buffer;
  if (buffer.size() - cursor.used < size) {
    buffer.erase(0, std::exchange(cursor.used, 0));
    const size_t kept = buffer.size();
    const size_t more = std::min(std::max(size, kReadBytes) - kept, cursor.end - cursor.offset);
    if (cursor.offset >= spilled_bytes_) {
      buffer += unspilled_.view().substr(cursor.offset - spilled_bytes_, more);
    } else {
      buffer.resize(kept + more);
      if (spill_->ReadAt(buffer.data() + kept, more, cursor.offset) != more) {
        throw std::runtime_error(spill_->name() + ": a temporary file was cut short");
      }
    }
    cursor.offset += more;
  }
  return buffer.data() + std::exchange(cursor.used, cursor.used + size);
}

// The first cursor usually stays first, which std::pop_heap would not make use of.
void Sorter::SiftDownFirst() {
  const auto key = [&](size_t at) -> const Key& { return heap_[at]->record.key; };
  for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && key(child + 1) < key(child)) ++child;
    if (!(key(child) < key(at))) return;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace tracecost::trace::pftrace
