// Ops of vLLM, FBGEMM and torchvision.
#include <algorithm>
#include <vector>

#include "count/formulas.h"
#include "count/kernel_names.h"
#include "count/shapes.h"

namespace tracecost::cost {
namespace {

// An op that reads some of its arguments whole, and writes results the size of others.
struct Whole {
  std::vector<size_t> reads;  // The first sets the type and the element count; others may be None.
  std::vector<size_t> writes;
  double flops = 0;  // For each element.
  Access access = Access::kElementwise;
};

Formula Streams(const Whole& spec) {
  return [spec](const Inputs& in) {
    const Tensor& first = in.tensor(spec.reads.front());
    Traffic traffic;
    for (const size_t index : spec.reads) traffic.ReadInputs(in, index, index + 1);
    for (const size_t index : spec.writes) {
      if (const Tensor* like = in.FindTensor(index)) traffic.Write(*like);
    }
    return traffic.Stream(spec.access, spec.flops * Elements(first), first.dtype,
                          spec.access == Access::kRowwise ? Dim(first, -1) : 0);
  };
}

// (positions, query, key, head_size, cos_sin_cache, is_neox), in place.
Work RotaryEmbedding(const Inputs& in) {
  const Tensor& positions = in.tensor(0);
  const Tensor& query = in.tensor(1);
  const Tensor& cache = in.tensor(4);
  const Tensor* key = in.FindTensor(2);
  const int64_t head_size = in.integer(3).value_or(Dim(cache, -1));
  Require(head_size > 0, "the head size is not positive");
  const double rotated = Sum(Elements(query), key != nullptr ? Elements(*key) : 0) *
                         std::min(1.0, 1.0 * Dim(cache, -1) / head_size);
  return Traffic()
      .Read(positions)
      .Read(Product({Elements(positions), Dim(cache, -1)}), cache.dtype)
      .Read(rotated, query.dtype)
      .Write(rotated, query.dtype)
      .Stream(Access::kElementwise, 3 * rotated, query.dtype);
}

// (key, value, cache..., slot_mapping, ...): only the new tokens' slots are written.
Formula StoreInCache(size_t slots) {
  return [=](const Inputs& in) {
    const Tensor& key = in.tensor(0);
    return Traffic()
        .ReadInputs(in, 0, 2)
        .Read(in.tensor(slots))
        .Write(Sum(Elements(key), Elements(in.tensor(1))), in.tensor(2).dtype)
        .Stream(Access::kGather, 0, key.dtype);
  };
}

// (out, a, b, a_scales, b_scales, bias)
Work CutlassScaledMm(const Inputs& in) {
  const Tensor& out = in.tensor(0);
  const Tensor& a = in.tensor(1);
  const int64_t k = Product({Dim(a, -1), Contains(in.op().name, "fp4") ? 2 : 1});
  Work work = GemmWork({1, SliceElements(out, -1), Dim(out, -1), k},
                       k == Dim(a, -1) ? a.dtype : DType::kFloat4x2);
  Traffic().ReadInputs(in, 1, in.size()).Write(out).CountInto(work);
  return work;
}

// Where a table-batched lookup keeps its arguments. `weights` is followed by those in host memory,
// and `indices` by the offsets.
struct Lookup {
  size_t weights = 0;
  size_t tables = 0;  // A tensor with an entry for each.
  size_t total_width = 0;
  size_t indices = 0;
  size_t row_state = kAbsent;  // An optimizer's, with a value for each row.
};

double MeanWidth(const Inputs& in, const Lookup& at, double stored) {
  const int64_t tables = Elements(in.tensor(at.tables));
  Require(tables > 0, "there are no tables");
  if (const auto total = in.integer(at.total_width)) return 1.0 * *total / tables;
  const Tensor* state = in.FindTensor(at.row_state);
  Require(state != nullptr && Elements(*state) > 0, "the width of the tables was not recorded");
  in.Infer("the tables' width, from the size of the optimizer's state");
  return stored / Elements(*state);
}

Formula TableBatchedLookup(const Lookup& at) {
  return [at](const Inputs& in) {
    const Tensor& weights = in.tensor(at.weights);
    const double stored = Sum(Elements(weights), Elements(in.tensor(at.weights + 1)));
    const double width = MeanWidth(in, at, stored);
    const double values = Elements(in.tensor(at.indices)) * width;
    const int64_t bags = std::max<int64_t>(0, Elements(in.tensor(at.indices + 1)) - 1);
    in.Infer("rows of the tables' mean width");
    return Traffic()
        .ReadInputs(in, at.indices, at.indices + 2)
        .Read(std::min(values, stored), weights.dtype)
        .Write(bags * width, DType::kFloat32)
        .Stream(Access::kGather, values, weights.dtype);
  };
}

// (rows_per_table, indices, offsets, mode, warning, ...) writes only where an index is bad.
Work CheckBounds(const Inputs& in) {
  return Traffic()
      .ReadInputs(in, 0, 3)
      .Write(in.tensor(4))
      .Stream(Access::kElementwise, 0, in.tensor(1).dtype);
}

// (boxes, scores, threshold): a bit for each pair of boxes.
Work SuppressBoxes(const Inputs& in) {
  const Tensor& boxes = in.tensor(0);
  const double pairs = Product({Dim(boxes, 0), Dim(boxes, 0)});
  constexpr double kOverlapFlops = 12;
  return Traffic()
      .ReadInputs(in, 0, 2)
      .Write(pairs / 8, DType::kUInt8)
      .Stream(Access::kElementwise, kOverlapFlops * pairs / 2, boxes.dtype);
}

void AddVllm(FormulaTable& table) {
  constexpr Access kRowwise = Access::kRowwise;
  using enum Category;
  table.Add("_C::rms_norm _C::rms_norm_static_fp8_quant", kNorm,
            Streams({{1, 2}, {0}, 4, kRowwise}));
  table.Add("_C::fused_add_rms_norm", kNorm, Streams({{0, 1, 2}, {0, 1}, 5, kRowwise}));
  table.Add("_C::fused_add_rms_norm_static_fp8_quant", kNorm,
            Streams({{1, 2, 3}, {0, 2}, 6, kRowwise}));
  table.Add("_C::rms_norm_dynamic_per_token_quant", kNorm,
            Streams({{1, 2, 6}, {0, 3, 6}, 6, kRowwise}));
  table.Add(
      "_C::silu_and_mul _C::mul_and_silu _C::gelu_and_mul _C::gelu_tanh_and_mul "
      "_C::fatrelu_and_mul _C::swigluoai_and_mul _C::silu_and_mul_quant _C::gelu_new "
      "_C::gelu_fast _C::gelu_quick sgl_kernel::silu_and_mul sgl_kernel::gelu_and_mul",
      kPointwise, Streams({{1}, {0}, 2}));
  table.Add("_C::static_scaled_fp8_quant _C::static_scaled_int8_quant", kPointwise,
            Streams({{1, 2}, {0}, 1}));
  table.Add(
      "_C::dynamic_scaled_fp8_quant _C::dynamic_per_token_scaled_fp8_quant "
      "_C::dynamic_scaled_int8_quant _C::scaled_fp4_quant",
      kPointwise, Streams({{1}, {0, 2}, 2, kRowwise}));
  table.Add("_C::per_token_group_fp8_quant", kPointwise, Streams({{0}, {1, 2}, 2}));
  table.Add("_C::rotary_embedding", kPointwise, RotaryEmbedding);
  table.Add("_C::cutlass_scaled_mm _C::cutlass_scaled_mm_azp _C::cutlass_scaled_fp4_mm", kGemm,
            CutlassScaledMm);
  table.Add("_C_cache_ops::reshape_and_cache _C_cache_ops::reshape_and_cache_flash", kIndexing,
            StoreInCache(4));
  table.Add("_C_cache_ops::concat_and_cache_mla", kIndexing, StoreInCache(3));
  table.Add("_moe_C::topk_softmax", kSort, Streams({{3}, {0, 1, 2}, 5, kRowwise}));
  table.Add("_moe_C::moe_sum", kReduction, Streams({{0}, {1}, 1, Access::kReduction}));
  table.AddUnknown(
      "vllm::moe_forward vllm::moe_forward_shared vllm::inplace_fused_experts "
      "vllm::outplace_fused_experts",
      kGemm, "the routing of tokens to experts is not recorded");
}

void AddFbgemm(FormulaTable& table) {
  using enum Category;
  for (const std::string optimizer :
       {"sgd", "adagrad", "rowwise_adagrad", "adam", "lamb", "lars_sgd", "partial_rowwise_adam",
        "partial_rowwise_lamb", "none"}) {
    const size_t row_state = optimizer == "rowwise_adagrad" ? 20 : kAbsent;
    table.Add("fbgemm::split_embedding_codegen_lookup_" + optimizer + "_function", kEmbedding,
              TableBatchedLookup({1, 5, 7, 11, row_state}));
    table.AddUnknown("torch::autograd::CppNode<SplitLookupFunction_" + optimizer + "_Op>",
                     kEmbedding, "the indices of a lookup's backward are not recorded");
  }
  table.Add(
      "fbgemm::split_embedding_codegen_forward_unweighted_cuda "
      "fbgemm::split_embedding_codegen_forward_weighted_cuda",
      kEmbedding, TableBatchedLookup({0, 4, 6, 8}));
  table.Add("fbgemm::bounds_check_indices", kEmbedding, CheckBounds);
  table.Add(
      "fbgemm::permute_pooled_embs fbgemm::permute_pooled_embs_auto_grad "
      "fbgemm::recat_embedding_grad_output_mixed_D_batch",
      kCopy, Streams({{0}, {0}}));
  table.Add(
      "fbgemm::permute_sparse_features fbgemm::permute_1D_sparse_data "
      "fbgemm::permute_2D_sparse_data",
      kIndexing, Streams({{1, 0, 2, 3}, {1, 2, 3}, 0, Access::kGather}));
  table.Add("fbgemm::block_bucketize_sparse_features", kIndexing,
            Streams({{1, 0, 6}, {0, 1, 6}, 0, Access::kGather}));
  table.Add(
      "fbgemm::asynchronous_complete_cumsum fbgemm::asynchronous_inclusive_cumsum "
      "fbgemm::asynchronous_exclusive_cumsum fb::asynchronous_complete_cumsum",
      kReduction, Streams({{0}, {0}, 1}));
}

}  // namespace

void AddExtensions(FormulaTable& table) {
  AddVllm(table);
  AddFbgemm(table);
  table.Add("torchvision::nms", Category::kSort, SuppressBoxes);
}

}  // namespace tracecost::cost
