#include "tools/batch/schedule.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <optional>

#include "tracecost/trace/parallel.h"

namespace tracecost::batch {
namespace {

class Scheduler {
 public:
  struct Grant {
    size_t index = 0;
    Resources share;
  };

  Scheduler(const Resources& resources, const std::vector<int64_t>& needs)
      : all_(resources), free_(resources), needs_(needs), order_(needs.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(), [&](size_t index) { return needs[index]; });
    unfinished_bytes_ = std::accumulate(needs.begin(), needs.end(), int64_t{0});
  }

  std::optional<Grant> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_ == order_.size() || Fits(ShareOf(order_[next_])); });
    if (next_ == order_.size()) return std::nullopt;
    const size_t index = order_[next_++];
    const Resources share = ShareOf(index);
    free_.threads -= share.threads;
    free_.memory_bytes -= share.memory_bytes;
    changed_.notify_all();
    return Grant{index, share};
  }

  void Return(const Grant& grant) {
    const std::scoped_lock lock(mutex_);
    free_.threads += grant.share.threads;
    free_.memory_bytes += grant.share.memory_bytes;
    unfinished_bytes_ -= needs_[grant.index];
    changed_.notify_all();
  }

  void Stop() {
    const std::scoped_lock lock(mutex_);
    next_ = order_.size();
    changed_.notify_all();
  }

 private:
  // Memory grows with the text, so it stands for the work too.
  Resources ShareOf(size_t index) const {
    const int64_t need = std::clamp<int64_t>(needs_[index], 1, all_.memory_bytes);
    const int64_t at_once =
        std::max<int64_t>(1, std::min(all_.memory_bytes, unfinished_bytes_) / need);
    return {static_cast<int>(std::max<int64_t>(1, all_.threads / at_once)), need};
  }

  bool Fits(const Resources& share) const {
    return share.threads <= free_.threads && share.memory_bytes <= free_.memory_bytes;
  }

  const Resources all_;
  Resources free_;
  const std::vector<int64_t>& needs_;
  std::vector<size_t> order_;
  size_t next_ = 0;
  int64_t unfinished_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace

void RunWithin(const Resources& resources, const std::vector<int64_t>& memory_needs,
               const std::function<void(size_t, int)>& task) {
  Scheduler scheduler(resources, memory_needs);
  const size_t workers = std::min<size_t>(resources.threads, memory_needs.size());
  trace::ParallelFor(workers, resources.threads, [&](size_t) {
    try {
      while (const std::optional<Scheduler::Grant> grant = scheduler.Take()) {
        task(grant->index, grant->share.threads);
        scheduler.Return(*grant);
      }
    } catch (...) {
      scheduler.Stop();
      throw;
    }
  });
}

}  // namespace tracecost::batch
