// Sorts more records than fit in memory. They arrive in chunks, each sorted by the thread that made
// it, and are merged at the end. The merge reads a chunk only once it reaches the chunk's first
// key, and a trace's runs each cover little time, so few are open at once.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"
#include "pftrace/wire_buffer.h"

namespace tracecost::trace::pftrace {

// Sorted by these fields, in this order.
struct Key {
  int64_t major = 0;
  uint32_t group = 0;
  int64_t minor = 0;
  uint64_t ordinal = 0;  // Of the event in the file.

  friend bool operator<(const Key& a, const Key& b) {
    if (a.major != b.major) return a.major < b.major;
    if (a.group != b.group) return a.group < b.group;
    return a.minor != b.minor ? a.minor < b.minor : a.ordinal < b.ordinal;
  }
};

struct Record {
  Key key;
  uint8_t kind = 0;
  std::string_view body;

  // The body of a record that was added with Chunk::AddValue.
  template <typename Value>
  Value As() const {
    Value value;
    std::memcpy(&value, body.data(), sizeof value);
    return value;
  }
};

class Chunk {
 public:
  struct Mark {
    size_t records;
    size_t bytes;
  };

  // What is written here becomes the body of the next record that is added.
  WireBuffer& body() { return bodies_; }
  void DropBody() { bodies_.Truncate(body_start_); }
  void Add(const Key& key, uint8_t kind);

  template <typename Value>
  void AddValue(const Key& key, uint8_t kind, const Value& value) {
    bodies_.Append({reinterpret_cast<const char*>(&value), sizeof value});
    Add(key, kind);
  }

  Mark mark() const { return {entries_.size(), body_start_}; }
  void RollBack(Mark mark);
  void Sort();
  // Whether it is as large as a chunk is worth making.
  bool full() const { return bodies_.size() + sizeof(Entry) * entries_.size() > (size_t{1} << 19); }

 private:
  friend class Sorter;

  struct Entry {
    Key key;
    uint32_t offset;
    uint32_t size;
    uint8_t kind;
  };

  std::vector<Entry> entries_;
  size_t sorted_ = 0;
  WireBuffer bodies_;
  size_t body_start_ = 0;
};

class Sorter {
 public:
  // Empties the chunk. Its ordinals count from `first_ordinal`.
  void Take(Chunk& chunk, uint64_t first_ordinal = 0);

  // Once all chunks are taken: moves to the next record, which stays valid until the next call.
  const Record* Next();

 private:
  // What is left of one chunk.
  struct Cursor {
    Record record;
    uint64_t offset = 0;
    uint64_t end = 0;
    std::string buffer;
    size_t used = 0;
    bool opened = false;
  };

  bool Advance(Cursor& cursor);
  const char* Read(Cursor& cursor, size_t size);
  void SiftDownFirst();

  std::unique_ptr<File> spill_;
  uint64_t spilled_bytes_ = 0;
  WireBuffer unspilled_;  // Follows the spilled bytes, and starts with a whole chunk.
  std::vector<std::unique_ptr<Cursor>> heap_;
  bool merging_ = false;
};

}  // namespace tracecost::trace::pftrace
