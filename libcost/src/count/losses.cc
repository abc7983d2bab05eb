#include "count/formulas.h"

namespace tracecost::cost {
namespace {

constexpr int64_t kNoReduction = 0;

// (input, target, [weights...], reduction, ...)
Formula Loss(size_t reduction, double flops) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    const int64_t elements = Elements(input);
    if (elements == 0) return NoKernel();
    Traffic traffic;
    traffic.ReadInputs(in, 0, reduction);
    if (in.integer(reduction) == kNoReduction) {
      return traffic.Write(input).Stream(Access::kElementwise, flops * elements, input.dtype);
    }
    return traffic.Write(1, input.dtype)
        .Stream(Access::kReduction, flops * elements, input.dtype, elements);
  };
}

// (grad_output, input, target, [weight], reduction, ...)
Formula LossBackward(size_t reduction, double flops) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(1);
    return Traffic()
        .ReadInputs(in, 0, reduction)
        .Write(input)
        .Stream(Access::kElementwise, flops * Elements(input), input.dtype);
  };
}

// (input, target, weight, reduction, ignore_index): one value of the input for each target.
Work NllLoss(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  const int64_t targets = Elements(in.tensor(1));
  if (targets == 0) return NoKernel();
  return Traffic()
      .ReadInputs(in, 1, 3)
      .Read(targets, input.dtype)
      .Write(in.integer(3) == kNoReduction ? targets : 1, input.dtype)
      .Stream(Access::kGather, targets, input.dtype);
}

// (grad_output, input, target, ...). The gradient is dense, though mostly zeros.
// On a GPU, an op inside it zeroes the gradient and has its own cost. Its kernel writes the
// targets'.
Work NllLossBackward(const Inputs& in) {
  const Tensor& input = in.tensor(1);
  const Tensor& written = in.op().kernel_names.empty() ? input : in.tensor(2);
  return Traffic()
      .Read(in.tensor(0))
      .ReadInputs(in, 2, 4)
      .Write(Elements(written), input.dtype)
      .Stream(Access::kElementwise, Elements(in.tensor(2)), input.dtype);
}

}  // namespace

void AddLosses(FormulaTable& table) {
  constexpr Category kLoss = Category::kLoss;
  table.Add("mse_loss smooth_l1_loss huber_loss soft_margin_loss", kLoss, Loss(2, 3));
  table.Add(
      "mse_loss_backward smooth_l1_loss_backward huber_loss_backward "
      "soft_margin_loss_backward l1_loss_backward",
      kLoss, LossBackward(3, 3));
  table.AddComposite("l1_loss kl_div", kLoss, Loss(2, 3));
  table.Add("binary_cross_entropy", kLoss, Loss(3, 7));
  table.Add("binary_cross_entropy_backward", kLoss, LossBackward(4, 5));
  table.AddComposite("binary_cross_entropy_with_logits", kLoss, Loss(4, 7));
  table.Add("nll_loss_forward nll_loss2d_forward", kLoss, NllLoss);
  table.Add("nll_loss_backward nll_loss2d_backward", kLoss, NllLossBackward);
}

}  // namespace tracecost::cost
