// Layer, RMS, group and batch norms. Saved statistics are fp32.
#include "count/formulas.h"

namespace tracecost::cost {
namespace {

// For each element: the statistics, the normalisation and the affine map.
constexpr double kForwardFlops = 7;
constexpr double kRmsFlops = 4;
constexpr double kBackwardFlops = 12;

// What one mean runs over: from normalized_shape, else from the weight.
int64_t NormalizedElements(const Inputs& in, const Tensor& input, size_t shape, size_t weight) {
  if (const auto dims = in.integers(shape)) return Product(*dims);
  const Tensor* scale = in.FindTensor(weight);
  return scale != nullptr ? Elements(*scale) : Dim(input, -1);
}

// (input, normalized_shape, weight, [bias], eps)
Formula RowNorm(int statistics, double flops) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    const int64_t length = NormalizedElements(in, input, 1, 2);
    if (length == 0) return NoKernel();
    const int64_t rows = Elements(input) / length;
    return Traffic()
        .ReadInputs(in, 0, 4)
        .Write(input)
        .Write(1.0 * statistics * rows, DType::kFloat32)
        .Stream(Access::kRowwise, flops * Elements(input), input.dtype, length);
  };
}

// The gradients of the weight and the bias sum over the rows, which takes a second kernel.
Work WithParameterGradients(const Inputs& in, Traffic traffic, const Tensor& input, size_t weight,
                            size_t mask, int parameters, int64_t length) {
  const Tensor* scale = in.FindTensor(weight);
  if (in.Wants(mask, 0)) traffic.Write(input);
  bool sums_rows = false;
  for (int entry = 1; entry <= parameters && scale != nullptr; ++entry) {
    if (!in.Wants(mask, entry)) continue;
    traffic.Write(*scale);
    sums_rows = true;
  }
  Work work =
      traffic.Stream(Access::kRowwise, kBackwardFlops * Elements(input), input.dtype, length);
  auto* shape = std::get_if<StreamShape>(&work.shape);
  if (shape != nullptr && sums_rows && in.Wants(mask, 0)) shape->launches = 2;
  return work;
}

// (grad_out, input, normalized_shape, statistics..., weight, [bias], output_mask)
Formula RowNormBackward(size_t weight, int parameters) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(1);
    return WithParameterGradients(in, Traffic().ReadInputs(in, 0, weight + 1), input, weight,
                                  weight + parameters, parameters,
                                  NormalizedElements(in, input, 2, weight));
  };
}

// (input, weight, bias, N, C, HxW, groups, eps)
Work GroupNorm(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  const int64_t rows = Product({Dim(input, 0), in.integer(6).value_or(1)});
  if (rows == 0) return NoKernel();
  return Traffic()
      .ReadInputs(in, 0, 3)
      .Write(input)
      .Write(2.0 * rows, DType::kFloat32)
      .Stream(Access::kRowwise, kForwardFlops * Elements(input), input.dtype,
              Elements(input) / rows);
}

// (grad_out, input, mean, rstd, weight, N, C, HxW, groups, output_mask)
Work GroupNormBackward(const Inputs& in) {
  const Tensor& input = in.tensor(1);
  const int64_t rows = Elements(in.tensor(2));
  if (rows == 0) return NoKernel();
  return WithParameterGradients(in, Traffic().ReadInputs(in, 0, 5), input, 4, 9, 2,
                                Elements(input) / rows);
}

// (input, weight, bias, running_mean, running_var, [training], momentum, eps)
Formula BatchNorm(bool may_train) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    Traffic traffic;
    traffic.ReadInputs(in, 0, 5).Write(input);
    if (Elements(input) == 0) return NoKernel();
    if (!may_train || in.number(5) == 0) {
      return traffic.Stream(Access::kElementwise, 2.0 * Elements(input), input.dtype);
    }
    return traffic.Write(2.0 * Dim(input, 1), DType::kFloat32)
        .Stream(Access::kRowwise, kForwardFlops * Elements(input), input.dtype,
                SliceElements(input, 1));
  };
}

// The input and the gradient come first, in either order, then per-channel tensors.
Formula BatchNormBackward(size_t mask) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    if (Elements(input) == 0) return NoKernel();
    Traffic traffic;
    traffic.ReadInputs(in, 0, 7).Write(2.0 * Dim(input, 1), DType::kFloat32);
    if (in.Wants(mask, 0)) traffic.Write(input);
    return traffic.Stream(Access::kRowwise, kBackwardFlops * Elements(input), input.dtype,
                          SliceElements(input, 1));
  };
}

// The halves of SyncBatchNorm that only sum over each channel.
Formula ChannelSums(size_t operands) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    if (Elements(input) == 0) return NoKernel();
    return Traffic()
        .ReadInputs(in, 0, operands)
        .Write(2.0 * Dim(input, 1), DType::kFloat32)
        .Stream(Access::kReduction, 3.0 * Elements(input), input.dtype, SliceElements(input, 1));
  };
}

// (input, mean, invstd, ...): every rank's statistics, of which the input gives only the type.
Work MergeStatistics(const Inputs& in) {
  const Tensor& means = in.tensor(1);
  return Traffic()
      .ReadInputs(in, 1, in.size())
      .Write(2.0 * Dim(means, -1), means.dtype)
      .Stream(Access::kReduction, kForwardFlops * Elements(means), means.dtype);
}

// Reads the first `operands` arguments and writes a tensor like the first.
Formula Renormalize(size_t operands) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    return Traffic()
        .ReadInputs(in, 0, operands)
        .Write(input)
        .Stream(Access::kRowwise, kRmsFlops * Elements(input), input.dtype);
  };
}

}  // namespace

void AddNorms(FormulaTable& table) {
  constexpr Category kNorm = Category::kNorm;
  table.Add("native_layer_norm", kNorm, RowNorm(2, kForwardFlops));
  table.AddComposite("layer_norm", kNorm, RowNorm(2, kForwardFlops));
  table.Add("_fused_rms_norm", kNorm, RowNorm(1, kRmsFlops));
  table.AddComposite("rms_norm", kNorm, RowNorm(1, kRmsFlops));
  table.Add("native_layer_norm_backward", kNorm, RowNormBackward(5, 2));
  table.Add("_fused_rms_norm_backward", kNorm, RowNormBackward(4, 1));
  table.Add("native_group_norm", kNorm, GroupNorm);
  table.Add("native_group_norm_backward", kNorm, GroupNormBackward);
  table.Add(
      "native_batch_norm cudnn_batch_norm miopen_batch_norm _native_batch_norm_legit "
      "_native_batch_norm_legit_functional _batch_norm_with_update",
      kNorm, BatchNorm(true));
  table.Add("_native_batch_norm_legit_no_training _batch_norm_no_update batch_norm_elemt", kNorm,
            BatchNorm(false));
  table.Add("native_batch_norm_backward batch_norm_backward", kNorm, BatchNormBackward(9));
  table.Add("cudnn_batch_norm_backward miopen_batch_norm_backward batch_norm_backward_elemt", kNorm,
            BatchNormBackward(kAbsent));
  table.Add("batch_norm_stats batch_norm_update_stats", kNorm, ChannelSums(1));
  table.Add("batch_norm_gather_stats batch_norm_gather_stats_with_counts", kNorm, MergeStatistics);
  table.Add("batch_norm_backward_reduce", kNorm, ChannelSums(2));
  table.Add("_weight_norm_interface renorm", kNorm, Renormalize(2));
  table.Add("_weight_norm_interface_backward", kNorm, Renormalize(4));
}

}  // namespace tracecost::cost
