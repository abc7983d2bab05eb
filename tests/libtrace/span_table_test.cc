#include "tracecost/trace/span_table.h"

#include <doctest/doctest.h>

#include <random>

namespace tracecost::trace {
namespace {

TEST_CASE("look-ups agree with a plain search, however spans overlap") {
  std::mt19937 random(5);
  for (const int count : {0, 1, 16, 17, 256, 257, 5000}) {
    Column<Span> spans;
    for (int row = 0; row < count; ++row) {
      const auto start = static_cast<int64_t>(random() % 50'000);
      const auto length = static_cast<int64_t>(random() % (random() % 500 == 0 ? 50'000 : 10));
      spans.push_back({.start_ns = start,
                       .end_ns = start + length,
                       .thread = static_cast<ThreadId>(random() % 2)});
    }
    const SpanTable table(std::move(spans), StringPool());
    for (int query = 0; query < 200; ++query) {
      const auto thread = static_cast<ThreadId>(random() % 3);
      const auto time = static_cast<int64_t>(random() % 51'000);
      RowId innermost = kNoRow;
      for (RowId row = 0; row < table.size(); ++row) {
        const Span& span = table[row];
        if (span.thread == thread && span.start_ns <= time && time <= span.end_ns) innermost = row;
      }
      CHECK(table.At(thread, time) == innermost);
    }
  }
}

}  // namespace
}  // namespace tracecost::trace
