#include "tools/replay/aten/embedding_workload.h"

#include <ATen/ops/_unique2.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/index_select.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <array>

#include "tools/replay/aten/embedding_table.h"
#include "tools/replay/core/requests.h"

namespace tracecost::replay {
namespace {

using Stage = EmbeddingCase::Stage;

at::Tensor ToTensor(const std::vector<int64_t>& values, c10::Device device) {
  const at::Tensor tensor = at::empty({static_cast<int64_t>(values.size())}, at::kLong);
  std::ranges::copy(values, tensor.data_ptr<int64_t>());
  return tensor.to(device);
}

bool UsesCache(Stage stage) {
  return stage == Stage::kPrefetch || stage == Stage::kCachedLookup ||
         stage == Stage::kPrefetchLookup;
}

class EmbeddingWorkload : public Workload {
 public:
  EmbeddingWorkload(const EmbeddingCase& embedding, c10::Device device)
      : embedding_(embedding),
        device_(device),
        table_(MakeTable(embedding, UsesCache(embedding.stage) ? c10::kCPU : device)) {
    for (int number = 0; number < embedding.requests; ++number) AddRequest(number);
    const int64_t full_rows = embedding.tables * embedding.batch * RowsPerBag();
    if (embedding.stage == Stage::kBackward || embedding.stage == Stage::kForwardBackward) {
      gradient_ = MakeFlat(full_rows * embedding.width, Values(), {}).view({full_rows, -1});
    }
    if (UsesCache(embedding.stage)) {
      const std::array<int64_t, 2> size = {bags().indices.numel(), table_.size(1)};
      cache_ = at::empty(size, table_.options().device(device));
      staging_ = device.is_cpu() ? cache_ : at::empty(size, table_.options().pinned_memory(true));
      Prefetch();
    }
    Forward();
    CheckLookUp(embedding_, table_, bags(), pooled_.output);
  }

  void Prepare() override {
    current_ = (current_ + 1) % requests_.size();
    if (embedding_.stage == Stage::kBackward || embedding_.stage == Stage::kReindex) Forward();
    if (embedding_.stage == Stage::kCachedLookup) Prefetch();
  }

  void Run() override {
    switch (embedding_.stage) {
      case Stage::kForward:
      case Stage::kCachedLookup:
        return Forward();
      case Stage::kBackward:
        return Backward();
      case Stage::kForwardBackward:
        Forward();
        if (embedding_.deduplicated) Reindex();
        return Backward();
      case Stage::kReindex:
        return Reindex();
      case Stage::kPrefetch:
        return Prefetch();
      case Stage::kPrefetchLookup:
        Prefetch();
        return Forward();
    }
  }

  void Release() override {
    pooled_ = {};
    expanded_.reset();
  }

 private:
  struct DeviceRequest {
    Bags bags;
    at::Tensor bag_of_sample;
  };

  const Bags& bags() const { return requests_[current_].bags; }
  c10::TensorOptions Values() const {
    return c10::TensorOptions(OutputType(embedding_)).device(device_);
  }
  // Of the output.
  int64_t RowsPerBag() const {
    return embedding_.pooling == EmbeddingCase::Pooling::kNone ? embedding_.bag_length : 1;
  }

  void AddRequest(int number) {
    const Request request = MakeRequest(embedding_, number);
    const auto count = static_cast<int64_t>(request.indices.size());
    Bags bags{.indices = ToTensor(request.indices, device_),
              .offsets = at::arange(0, count, embedding_.bag_length / RowsPerBag(),
                                    Values().dtype(at::kLong))};
    if (embedding_.weighted) bags.weights = MakeFlat(count, Values(), {});
    requests_.push_back({bags, ToTensor(request.bag_of_sample, device_)});
  }

  void Prefetch() {
    const auto [rows, slots, counts] =
        at::_unique2(bags().indices, /*sorted=*/true, /*return_inverse=*/true);
    at::Tensor staged = staging_.slice(0, 0, rows.numel());
    at::index_select_out(staged, table_, 0, rows.cpu());
    if (!device_.is_cpu()) cache_.slice(0, 0, rows.numel()).copy_(staged, /*non_blocking=*/true);
    cached_bags_ = bags();
    cached_bags_.indices = slots;
  }

  void Forward() {
    pooled_ = UsesCache(embedding_.stage) ? LookUp(embedding_, cache_, cached_bags_)
                                          : LookUp(embedding_, table_, bags());
  }

  void Reindex() {
    expanded_ = pooled_.output.view({BagCount(embedding_), -1})
                    .index_select(0, requests_[current_].bag_of_sample);
  }

  void Backward() {
    at::Tensor gradient = gradient_;
    if (embedding_.deduplicated) {
      // Re-indexing has a backward pass too: equal samples add up their gradients.
      const int64_t bag_width = RowsPerBag() * embedding_.width;
      gradient =
          at::zeros({BagCount(embedding_), bag_width}, Values())
              .index_add_(0, requests_[current_].bag_of_sample, gradient.view({-1, bag_width}))
              .view({-1, embedding_.width});
    }
    UpdateTable(embedding_, table_, bags(), pooled_, gradient);
  }

  const EmbeddingCase& embedding_;
  c10::Device device_;
  at::Tensor table_;
  std::vector<DeviceRequest> requests_;
  size_t current_ = 0;
  at::Tensor gradient_;
  at::Tensor cache_;
  at::Tensor staging_;
  Bags cached_bags_;
  Pooled pooled_;
  at::Tensor expanded_;
};

}  // namespace

std::unique_ptr<Workload> MakeEmbeddingWorkload(const EmbeddingCase& embedding,
                                                const Target& target) {
  const bool table_on_target = target.device.is_cpu() || !UsesCache(embedding.stage);
  const double table_bytes = static_cast<double>(embedding.tables * embedding.rows) *
                             static_cast<double>(TableRowBytes(embedding));
  const double index_bytes = static_cast<double>(BagCount(embedding) * embedding.bag_length) *
                             embedding.requests * sizeof(int64_t);
  CheckMemory(index_bytes + (table_on_target ? table_bytes : 0), target);
  return std::make_unique<EmbeddingWorkload>(embedding, target.device);
}

}  // namespace tracecost::replay
