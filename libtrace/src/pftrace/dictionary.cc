#include "pftrace/dictionary.h"

#include <protozero/pbf_writer.hpp>
#include <utility>

namespace tracecost::trace::pftrace {
namespace {

constexpr size_t kPacketBytes = size_t{32} << 10;

}  // namespace

void IdTable::Insert(uint64_t fingerprint, uint32_t id) {
  slots_[SlotOf(fingerprint)] = {fingerprint, id};
  if (2 * ++size_ <= slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id != 0) slots_[SlotOf(slot.fingerprint)] = slot;
  }
}

uint32_t InternedStrings::Add(Table table, std::string_view text) {
  if (unwritten_.size() >= kPacketBytes) Flush();
  const uint32_t iid = ++counts_[static_cast<size_t>(table)];
  protozero::pbf_writer data(unwritten_);
  protozero::pbf_writer entry(data, static_cast<uint32_t>(table));
  entry.add_uint32(interned::kIid, iid);
  entry.add_string(interned::kText, text.data(), text.size());
  return iid;
}

void InternedStrings::Flush() {
  if (!unwritten_.empty()) packets_.AddPacket(packet::kInternedData, unwritten_);
  unwritten_.clear();
}

}  // namespace tracecost::trace::pftrace
