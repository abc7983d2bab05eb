// Reads a stream in pieces, works on the pieces on all cores, and finishes them in order.
#pragma once

#include <functional>
#include <memory>

namespace tracecost::trace {

// One thread's state. It holds one piece at a time, so the piece stays in that core's cache.
class PipelineWorker {
 public:
  virtual ~PipelineWorker() = default;
  // Called one at a time. Returns false once there are no more pieces.
  virtual bool Fetch() = 0;
  // Called on all threads at once.
  virtual void Work() = 0;
  // Called one at a time, in the order of Fetch.
  virtual void Finish() = 0;
};

// Rethrows the failure of the earliest piece, so that errors don't depend on timing.
void RunPipeline(int threads, const std::function<std::unique_ptr<PipelineWorker>()>& make_worker);

}  // namespace tracecost::trace
