#include "tools/batch/schedule.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <thread>

#include "tracecost/trace/error.h"

namespace tracecost::batch {
namespace {

TEST_CASE("Running tasks stay within the cores and the memory") {
  std::mt19937 random(1);
  std::vector<int64_t> needs(200);
  for (int64_t& need : needs) need = 1 + static_cast<int64_t>(random() % 600);
  needs[7] = 5000;
  std::mutex mutex;
  Resources used{0, 0};
  std::vector<int> threads_of(needs.size());
  RunWithin({8, 1000}, needs, [&](size_t index, int threads) {
    const auto add = [&](int sign) {
      const std::scoped_lock lock(mutex);
      used.threads += sign * threads;
      used.memory_bytes += sign * needs[index];
      CHECK(used.threads <= 8);
      CHECK(used.memory_bytes <= std::max<int64_t>(1000, needs[index]));
    };
    add(1);
    threads_of[index] += threads;
    std::this_thread::yield();
    add(-1);
  });
  CHECK(std::ranges::min(threads_of) >= 1);
  CHECK(threads_of[7] == 8);
}

TEST_CASE("A few tasks share all the cores") {
  RunWithin({8, 1000}, {10, 10}, [](size_t, int threads) { CHECK(threads >= 4); });
}

TEST_CASE("A task's failure ends the run") {
  const auto fail = [](size_t, int) { throw Error("disk full"); };
  CHECK_THROWS_WITH(RunWithin({4, 100}, {100, 100, 100, 100}, fail), "disk full");
}

}  // namespace
}  // namespace tracecost::batch
