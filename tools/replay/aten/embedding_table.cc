#include "tools/replay/aten/embedding_table.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_embedding_bag.h>
#include <ATen/ops/_embedding_bag_backward.h>
#include <ATen/ops/_embedding_bag_forward_only.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/empty.h>

#include "tools/replay/core/rowwise.h"
#ifdef TRACECOST_WITH_CUDA
#include "tools/replay/cuda/cuda_backend.h"
#endif

namespace tracecost::replay {
namespace {

using Pooling = EmbeddingCase::Pooling;

constexpr double kLearningRate = 1e-3;
constexpr int64_t kCheckedBags = 4;

int64_t PooledLength(const EmbeddingCase& embedding) {
  return embedding.pooling == Pooling::kNone ? 1 : embedding.bag_length;
}

int64_t BagMode(const EmbeddingCase& embedding) {
  return embedding.pooling == Pooling::kMean ? 1 : 0;
}

double PoolingFactor(const EmbeddingCase& embedding) {
  return embedding.pooling == Pooling::kMean ? 1.0 / static_cast<double>(embedding.bag_length) : 1;
}

c10::ScalarType ScaleType(int bits) { return bits == 8 ? at::kFloat : at::kHalf; }

at::Tensor MakeRowwiseTable(const EmbeddingCase& embedding, int64_t rows, c10::Device device) {
  const auto bytes = c10::TensorOptions(at::kByte).device(device);
  const int64_t row_bytes = TableRowBytes(embedding);
  const int64_t value_bytes = RowwiseValueBytes(embedding.width, embedding.bits);
  at::Tensor table = at::empty({rows, row_bytes}, bytes);
  table.view(at::kInt).random_(INT32_MIN, INT32_MAX);
  const at::Tensor scale_and_bias =
      MakeFlat(2 * rows, bytes.dtype(ScaleType(embedding.bits)), {Contents::Kind::kPositive});
  table.slice(1, value_bytes).copy_(scale_and_bias.view(at::kByte).view({rows, -1}));
  return table;
}

const c10::OperatorHandle& RowwiseCpuOp(int bits) {
  const auto find = [](const char* name) {
    return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
  };
  static const auto int8 = find("quantized::embedding_bag_byte_rowwise_offsets");
  static const auto int4 = find("quantized::embedding_bag_4bit_rowwise_offsets");
  static const auto int2 = find("quantized::embedding_bag_2bit_rowwise_offsets");
  return bits == 8 ? int8 : bits == 4 ? int4 : int2;
}

at::Tensor LookUpRowwise(const EmbeddingCase& embedding, const at::Tensor& table,
                         const Bags& bags) {
#ifdef TRACECOST_WITH_CUDA
  if (table.is_cuda()) {
    at::Tensor output =
        at::empty({bags.offsets.numel(), embedding.width}, table.options().dtype(at::kFloat));
    RunRowwiseLookup({.table = table.data_ptr(),
                      .indices = bags.indices.data_ptr<int64_t>(),
                      .weights = bags.weights ? bags.weights->data_ptr<float>() : nullptr,
                      .output = output.data_ptr<float>(),
                      .bags = output.size(0),
                      .bag_length = PooledLength(embedding),
                      .width = embedding.width,
                      .bits = embedding.bits,
                      .factor = static_cast<float>(PoolingFactor(embedding))});
    return output;
  }
#endif
  torch::jit::Stack stack = {table,
                             bags.indices,
                             bags.offsets,
                             /*scale_grad_by_freq=*/false,
                             /*mode=*/0,
                             /*pruned_weights=*/false,
                             bags.weights,
                             /*compressed_indices_mapping=*/c10::IValue(),
                             /*include_last_offset=*/false};
  RowwiseCpuOp(embedding.bits).callBoxed(stack);
  const at::Tensor sums = stack[0].toTensor();
  // These kernels only sum, whatever the mode.
  return embedding.pooling == Pooling::kMean ? sums.mul_(PoolingFactor(embedding)) : sums;
}

at::Tensor Dequantize(const EmbeddingCase& embedding, const at::Tensor& rows) {
  const int bits = embedding.bits;
  const int64_t value_bytes = RowwiseValueBytes(embedding.width, bits);
  const at::Tensor levels = rows.slice(1, 0, value_bytes)
                                .to(at::kLong)
                                .unsqueeze(2)
                                .bitwise_right_shift(at::arange(0, 8, bits, at::kLong))
                                .bitwise_and((1 << bits) - 1)
                                .flatten(1);
  const at::Tensor scale_and_bias =
      rows.slice(1, value_bytes).clone().view(ScaleType(bits)).to(at::kDouble);
  return levels.mul(scale_and_bias.slice(1, 0, 1)).add(scale_and_bias.slice(1, 1));
}

}  // namespace

int64_t TableRowBytes(const EmbeddingCase& embedding) {
  if (embedding.bits > 0) return RowwiseRowBytes(embedding.width, embedding.bits);
  return embedding.width * static_cast<int64_t>(c10::elementSize(OutputType(embedding)));
}

c10::ScalarType OutputType(const EmbeddingCase& embedding) {
  return embedding.bits > 0 ? at::kFloat : ToScalarType(embedding.type);
}

at::Tensor MakeTable(const EmbeddingCase& embedding, c10::Device device) {
  const int64_t rows = embedding.tables * embedding.rows;
  if (embedding.bits > 0) return MakeRowwiseTable(embedding, rows, device);
  const auto options = c10::TensorOptions(OutputType(embedding)).device(device);
  return MakeFlat(rows * embedding.width, options, {}).view({rows, embedding.width});
}

Pooled LookUp(const EmbeddingCase& embedding, const at::Tensor& table, const Bags& bags) {
  if (embedding.bits > 0) return {LookUpRowwise(embedding, table, bags)};
  if (embedding.pooling == Pooling::kNone) return {at::embedding(table, bags.indices)};
  const bool trains = embedding.stage == EmbeddingCase::Stage::kBackward ||
                      embedding.stage == EmbeddingCase::Stage::kForwardBackward;
  const auto look_up = trains ? at::_embedding_bag : at::_embedding_bag_forward_only;
  auto [output, bag_of_index, bag_sizes, max_indices] =
      look_up(table, bags.indices, bags.offsets, /*scale_grad_by_freq=*/false, BagMode(embedding),
              /*sparse=*/true, bags.weights, /*include_last_offset=*/false, /*padding_idx=*/-1);
  return {std::move(output), std::move(bag_of_index), std::move(bag_sizes), std::move(max_indices)};
}

void UpdateTable(const EmbeddingCase& embedding, const at::Tensor& table, const Bags& bags,
                 const Pooled& pooled, const at::Tensor& gradient) {
  const at::Tensor row_gradients =
      embedding.pooling == Pooling::kNone
          ? gradient
          : at::_embedding_bag_backward(gradient, bags.indices, bags.offsets, pooled.bag_of_index,
                                        pooled.bag_sizes, pooled.max_indices, table.size(0),
                                        /*scale_grad_by_freq=*/false, BagMode(embedding),
                                        /*sparse=*/true, bags.weights)
                ._values();
  table.index_add_(0, bags.indices, row_gradients, -kLearningRate);
}

void CheckLookUp(const EmbeddingCase& embedding, const at::Tensor& table, const Bags& bags,
                 const at::Tensor& output) {
  const int64_t count = std::min(kCheckedBags, output.size(0));
  const int64_t length = PooledLength(embedding);
  const at::Tensor indices = bags.indices.slice(0, -count * length).to(table.device());
  at::Tensor rows = table.index_select(0, indices).cpu();
  rows = embedding.bits > 0 ? Dequantize(embedding, rows) : rows.to(at::kDouble);
  if (bags.weights) rows = rows.mul(bags.weights->slice(0, -count * length).cpu().unsqueeze(1));
  rows = rows.view({count, length, -1}).mul(PoolingFactor(embedding));

  const at::Tensor error = rows.sum(1).sub(output.slice(0, -count).cpu()).abs();
  const double precision = OutputType(embedding) == at::kFloat ? 1e-4 : 0.05;
  if (!error.le(rows.abs().sum(1).mul(precision).add(1e-4)).all().item<bool>()) {
    throw std::runtime_error("the lookup's result differs from plain indexing");
  }
}

}  // namespace tracecost::replay
