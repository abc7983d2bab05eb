#include "pftrace/sorter.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <string>
#include <vector>

#include "pftrace/lanes.h"

namespace tracecost::trace::pftrace {
namespace {

std::string BodyOf(uint64_t ordinal) {
  return std::string(ordinal % 100 == 0 ? 40'000 : ordinal % 300, static_cast<char>(ordinal));
}

TEST_CASE("records come back in order and whole, from memory and from disk") {
  for (const uint64_t count : {0, 1, 500, 12'000}) {
    std::mt19937 random(count);
    Sorter sorter;
    Chunk chunk;
    std::vector<Key> keys;
    for (uint64_t ordinal = 0; ordinal < count; ++ordinal) {
      keys.push_back({static_cast<int64_t>(random() % 200) - 100,
                      static_cast<uint32_t>(random() % 3), 0, ordinal});
      chunk.body().Append(BodyOf(ordinal));
      chunk.Add(keys.back(), ordinal % 256);
      if (random() % 50 == 0) chunk.Sort();
      if (random() % 400 == 0) sorter.Take(chunk);
    }
    sorter.Take(chunk);

    std::sort(keys.begin(), keys.end());
    const auto comes_next = [&](const Key& key) {
      const Record* record = sorter.Next();
      return record != nullptr && record->key.ordinal == key.ordinal &&
             record->kind == key.ordinal % 256 && record->body == BodyOf(key.ordinal);
    };
    CHECK(std::ranges::all_of(keys, comes_next));
    CHECK(sorter.Next() == nullptr);
  }
}

TEST_CASE("a nested message of any length reads back") {
  for (const size_t size : {0, 127, 128, 16'383, 16'384, 3'000'000}) {
    WireBuffer buffer;
    const size_t start = buffer.Open(60);
    buffer.Append(std::string(size, 'x'));
    buffer.Close(start);
    buffer.AddVarint(8, ~uint64_t{0});
    protozero::pbf_reader reader(buffer.view().data(), buffer.size());
    REQUIRE(reader.next(60));
    CHECK(reader.get_string() == std::string(size, 'x'));
    REQUIRE(reader.next(8));
    CHECK(reader.get_uint64() == ~uint64_t{0});
  }
}

TEST_CASE("a slice nests where it fits, and lanes are used again") {
  Lanes lanes;
  CHECK(lanes.Open(10) == 0);
  CHECK(lanes.Open(10) == 0);
  for (uint32_t lane = 1; lane < 40; ++lane) CHECK(lanes.Open(10 + lane) == lane);
  lanes.Close(30);
  CHECK(lanes.Open(100) == 30);
  CHECK(lanes.Open(Lanes::kOpenEnded) == 40);
}

}  // namespace
}  // namespace tracecost::trace::pftrace
