// Fused attention. The FLOPs are those of its matrix products.
#include <algorithm>

#include "count/formulas.h"
#include "count/kernel_names.h"
#include "count/shapes.h"

namespace tracecost::cost {
namespace {

enum class Layout : uint8_t { kHeadsFirst, kSequenceFirst };

// Where a spelling keeps its arguments. q, k and v come first, after grad_out if it is backward.
struct AttentionForm {
  Layout layout = Layout::kHeadsFirst;
  bool backward = false;
  size_t causal = kAbsent;
  size_t mask = kAbsent;
  size_t offsets = kAbsent;  // The cumulative query lengths of a packed batch.
  size_t longest = kAbsent;  // The longest query; the longest key follows it.
  size_t window = kAbsent;   // The keys seen to the left; those to the right follow it.
  size_t pages = kAbsent;
};

AttentionShape DenseShape(const Tensor& q, const Tensor& k, Layout layout) {
  const size_t rank = q.dims.size();
  Require(rank >= 2 && k.dims.size() == rank, "q and k differ in rank");
  if (rank == 2) return {.heads_q = 1, .heads_kv = 1, .seq_q = q.dims[0], .seq_kv = k.dims[0]};
  const int heads = layout == Layout::kHeadsFirst ? -3 : -2;
  const int sequence = layout == Layout::kHeadsFirst ? -2 : -3;
  return {.batch = ElementsIn(q.dims, 0, rank - 3),
          .heads_q = Dim(q, heads),
          .heads_kv = Dim(k, heads),
          .seq_q = Dim(q, sequence),
          .seq_kv = Dim(k, sequence)};
}

// The most work that a packed batch can be: its tokens, in sequences of the longest length.
AttentionShape PackedShape(const Inputs& in, const AttentionForm& form, const Tensor& q,
                           const Tensor& k) {
  const int64_t longest_q = in.integer(form.longest).value_or(0);
  const int64_t longest_k = in.integer(form.longest + 1).value_or(0);
  Require(longest_q > 0 && longest_k > 0, "the lengths of the sequences were not recorded");
  const int64_t seq_q = std::min(longest_q, Dim(q, -3));
  return {.batch = (Dim(q, -3) - 1) / seq_q + 1,
          .heads_q = Dim(q, -2),
          .heads_kv = Dim(k, -2),
          .seq_q = seq_q,
          .seq_kv = std::min(longest_k, ElementsIn(k.dims, 0, Axis(k, -2)))};
}

bool IsCausal(const Inputs& in, const AttentionForm& form) {
  if (const auto flag = in.number(form.causal)) return *flag != 0;
  if (in.kind(form.causal) == Argument::Kind::kScalar) {
    in.Infer("no causal mask, as the flag was not recorded");
  }
  return false;
}

void ApplyMasks(const Inputs& in, const AttentionForm& form, AttentionShape& shape) {
  shape.causal = IsCausal(in, form);
  // PyTorch's own ops put the diagonal at the top left, where the later keys are never seen.
  const bool top_left = form.layout == Layout::kHeadsFirst ||
                        (Contains(in.op().name, "_efficient_") && in.number(form.causal) == 1);
  if (shape.causal && top_left) shape.seq_kv = std::min(shape.seq_kv, shape.seq_q);

  const int64_t left = in.integer(form.window).value_or(-1);
  if (left < 0) return;
  const int64_t right = shape.causal ? 0 : in.integer(form.window + 1).value_or(-1);
  if (right == 0) shape.causal = true;
  if (right >= 0 && left < shape.seq_kv) shape.window = Sum(Sum(left, right), 1);
}

Work Attend(const Inputs& in, const AttentionForm& form) {
  const size_t first = form.backward ? 1 : 0;
  const Tensor& q = in.tensor(first);
  const Tensor& k = in.tensor(first + 1);
  const Tensor& v = in.tensor(first + 2);
  if (Elements(q) == 0 || Elements(k) == 0) return NoKernel();
  const bool one_row = form.layout == Layout::kSequenceFirst && Dim(q, 0) == 1;
  const Tensor* offsets = in.FindTensor(form.offsets);
  const bool packed =
      offsets != nullptr && Elements(*offsets) > 0 && (q.dims.size() == 3 || one_row);
  const bool paged = in.FindTensor(form.pages) != nullptr;
  Require(packed || !paged, "the lengths in a paged cache are not recorded");

  AttentionShape shape = packed ? PackedShape(in, form, q, k) : DenseShape(q, k, form.layout);
  Require(Dim(q, -1) == Dim(k, -1), "q and k differ in head size");
  shape.head_dim = Dim(q, -1);
  shape.head_dim_v = Dim(v, -1);
  shape.backward = form.backward;
  ApplyMasks(in, form, shape);
  Work work = AttentionWork(shape, in.MatrixType(q.dtype));
  work.upper_bound = packed;
  if (paged) return work;  // The cache is larger than what is read.

  const int64_t queries = SliceElements(q, -1);
  if (packed) *work.flops *= 1.0 * Dim(q, -3) / shape.batch / shape.seq_q;
  const double outputs = Product({queries, shape.head_dim_v});
  Traffic traffic;
  traffic.Read(q).Read(k).Read(v);
  if (const Tensor* mask = in.FindTensor(form.mask)) traffic.Read(*mask);
  if (form.backward) {
    traffic.Read(2 * outputs, q.dtype).Write(q).Write(k).Write(v);
  } else {
    traffic.Write(outputs, ProductType(q.dtype));
  }
  traffic.CountInto(work);
  return work;
}

Formula Attention(const AttentionForm& form) {
  return [form](const Inputs& in) { return Attend(in, form); };
}

// The autograd nodes of unfused attention, given its forward inputs. They keep the scores, so
// their FLOPs are without the product that a fused kernel recomputes.
Work MathBackward(const Inputs& in) {
  Op fused = in.op();
  fused.inputs.insert(fused.inputs.begin(), Argument{});
  Work work = Attend(Inputs(fused, false), {.backward = true, .causal = 6, .mask = 4});
  work.flops = 2 * *Attend(in, {.causal = 5, .mask = 3}).flops;
  return work;
}

// Three descale tensors may follow v.
Work ScaledFlash(const Inputs& in) {
  return Attend(in, {.causal = in.size() >= 10 ? size_t{7} : size_t{4}});
}

}  // namespace

void AddAttention(FormulaTable& table) {
  constexpr Category kAttention = Category::kAttention;
  constexpr Layout kHeads = Layout::kHeadsFirst;
  constexpr Layout kSequence = Layout::kSequenceFirst;
  const auto add = [&](std::string_view names, const AttentionForm& form) {
    table.Add(names, kAttention, Attention(form));
  };
  table.AddComposite("scaled_dot_product_attention _scaled_dot_product_attention_math", kAttention,
                     Attention({.causal = 5, .mask = 3}));
  table.Add("_scaled_dot_product_attention_math_backward", kAttention, MathBackward);
  table.Add("_scaled_dot_product_flash_attention", kAttention, ScaledFlash);

  // Layout, backward, then the positions: causal, mask, offsets, longest, window, pages.
  add("_scaled_dot_product_flash_attention_backward", {kHeads, true, 11});
  add("_scaled_dot_product_flash_attention_for_cpu", {kHeads, false, 4, 5});
  add("_scaled_dot_product_flash_attention_for_cpu_backward", {kHeads, true, 7, 8});
  add("_scaled_dot_product_efficient_attention", {kHeads, false, 6, 3});
  add("_scaled_dot_product_efficient_attention_backward", {kHeads, true, 11, 4});
  add("_scaled_dot_product_cudnn_attention", {kHeads, false, 6, 3});
  add("_scaled_dot_product_cudnn_attention_backward _cudnn_attention_backward",
      {kHeads, true, 14, 8, 9, 11});
  add("_scaled_dot_product_fused_attention_overrideable", {kHeads, false, 5, 3});
  add("_scaled_dot_product_fused_attention_overrideable_backward", {kHeads, true, 13, 4});
  add("_cudnn_attention_forward", {kHeads, false, 10, 3, 4, 6});
  add("_flash_attention_forward", {kSequence, false, 8, kAbsent, 3, 5, 11, 15});
  add("_flash_attention_backward", {kSequence, true, 11, kAbsent, 6, 8, 15});
  add("_efficient_attention_forward", {kSequence, false, 9, 3, 4, 6});
  add("_efficient_attention_backward", {kSequence, true, 14, 4, 6, 8});

  add("flash_attn::_flash_attn_forward", {kSequence, false, 5, kAbsent, kAbsent, kAbsent, 6});
  add("flash_attn::_flash_attn_backward", {kSequence, true, 11, kAbsent, kAbsent, kAbsent, 12});
  add("flash_attn::_flash_attn_varlen_forward", {kSequence, false, 9, kAbsent, 3, 5, 10, 15});
  add("flash_attn::_flash_attn_varlen_backward", {kSequence, true, 15, kAbsent, 9, 11, 16});
  add("flash_attn_3::fwd _vllm_fa3_C::fwd", {kSequence, false, 24, kAbsent, 7, 12, 25, 14});
  add("flash_attn_3::bwd", {kSequence, true, 16, kAbsent, 9, 13, 17});

  table.AddUnknown(
      "vllm::unified_attention vllm::unified_attention_with_output "
      "_C::paged_attention_v1 _C::paged_attention_v2 _rocm_C::paged_attention",
      kAttention, "the lengths in a paged cache are not recorded");
}

}  // namespace tracecost::cost
