// Built only where TRACECOST_WITH_CUDA is defined.
#pragma once

#include <memory>
#include <string>

#include "tools/replay/core/backend.h"
#include "tools/replay/cuda/kernels.h"

namespace tracecost::replay {

// Empty if this host has a GPU that CUDA can use.
std::string WhyNoCudaDevice();

std::unique_ptr<Backend> OpenCudaBackend(const BackendRequest& request);

// On the thread's current stream. PyTorch has no CUDA kernel for 2-bit tables.
void RunRowwiseLookup(const RowwiseLookup& lookup);

}  // namespace tracecost::replay
