#include "tools/replay/core/lanes.h"

#include <utility>

namespace tracecost::replay {

Lanes::Lanes(int count) {
  for (int lane = 1; lane < count; ++lane) {
    threads_.emplace_back([this, lane](const std::stop_token& stop) { Serve(lane, stop); });
  }
}

void Lanes::Run(const Task& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  busy_ = threads_.size() + 1;
  ++round_;
  lock.unlock();
  changed_.notify_all();

  Attempt(0);

  lock.lock();
  changed_.wait(lock, [&] { return busy_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Lanes::Serve(int lane, const std::stop_token& stop) {
  for (uint64_t done = 0;; ++done) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return round_ > done; })) return;
    lock.unlock();
    Attempt(lane);
  }
}

void Lanes::Attempt(int lane) {
  std::exception_ptr failure;
  try {
    (*task_)(lane);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = failure;
  if (--busy_ == 0) changed_.notify_all();
}

}  // namespace tracecost::replay
