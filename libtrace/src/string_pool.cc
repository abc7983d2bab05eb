#include "tracecost/trace/string_pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace tracecost::trace {
namespace {

constexpr size_t kFirstSlots = 256;
constexpr size_t kBlockBytes = size_t{1} << 16;

uint32_t HashOf(std::string_view text) {
  return static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()));
}

}  // namespace

StringPool::StringPool() : slots_(kFirstSlots), texts_(1) {}

StringId StringPool::Intern(std::string_view text) {
  if (text.empty()) return StringId::kEmpty;
  const uint32_t hash = HashOf(text);
  Slot& slot = slots_[SlotOf(text, hash)];
  if (slot.id != StringId::kEmpty) return slot.id;

  const auto id = static_cast<StringId>(texts_.size());
  slot = {hash, id};
  texts_.push_back(Store(text));
  if (3 * texts_.size() > 2 * slots_.size()) Rehash();
  return id;
}

std::optional<StringId> StringPool::Find(std::string_view text) const {
  if (text.empty()) return StringId::kEmpty;
  const StringId id = slots_[SlotOf(text, HashOf(text))].id;
  return id == StringId::kEmpty ? std::nullopt : std::optional(id);
}

void StringPool::Clear() {
  std::fill(slots_.begin(), slots_.end(), Slot{});
  texts_.resize(1);
  blocks_.clear();
  free_bytes_ = 0;
}

size_t StringPool::SlotOf(std::string_view text, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.id == StringId::kEmpty || (slot.hash == hash && (*this)[slot.id] == text)) return at;
  }
}

std::string_view StringPool::Store(std::string_view text) {
  if (text.size() > free_bytes_) {
    free_bytes_ = std::max(kBlockBytes, text.size());
    free_ = blocks_.emplace_back(new char[free_bytes_]).get();
  }
  const std::string_view stored(free_, text.size());
  std::memcpy(free_, text.data(), text.size());
  free_ += text.size();
  free_bytes_ -= text.size();
  return stored;
}

void StringPool::Rehash() {
  std::vector<Slot> slots(2 * slots_.size());
  const size_t mask = slots.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.id == StringId::kEmpty) continue;
    size_t at = slot.hash & mask;
    while (slots[at].id != StringId::kEmpty) at = (at + 1) & mask;
    slots[at] = slot;
  }
  slots_ = std::move(slots);
}

}  // namespace tracecost::trace
