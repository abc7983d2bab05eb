// Shares cores and memory among traces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace tracecost::batch {

struct Resources {
  int threads = 1;
  int64_t memory_bytes = 0;
};

// Calls task(index, threads) for each need, largest first. Tasks get one thread each, which wastes
// least, unless memory or the work that is left would leave cores idle. The running tasks stay
// within the resources, except that one which needs more than all the memory runs alone.
// Once a task throws, no more start, and the exception is passed on.
void RunWithin(const Resources& resources, const std::vector<int64_t>& memory_needs,
               const std::function<void(size_t, int)>& task);

}  // namespace tracecost::batch
