// Ops over lists of tensors, which a few kernels handle all at once.
#include <string>

#include "count/formulas.h"

namespace tracecost::cost {
namespace {

struct ListSize {
  double elements = 0;
  double tensors = 0;
  DType dtype = DType::kUnknown;
};

// All lists of a call match in size, so the first one tells.
ListSize SizeOfLists(const Inputs& in) {
  ListSize size;
  const size_t first = in.kind(0) == Argument::Kind::kScalar ? 1 : 0;
  for (const Tensor& tensor : in.tensors(first)) {
    size = {size.elements + Elements(tensor), size.tensors + 1, tensor.dtype};
  }
  return size;
}

int CountLists(const Inputs& in, size_t operands) {
  int lists = 0;
  for (size_t index = 0; index < operands; ++index) {
    if (in.kind(index) == Argument::Kind::kTensorList) ++lists;
  }
  return lists;
}

Work Passes(const Inputs& in, int reads, int writes, double flops) {
  const ListSize size = SizeOfLists(in);
  return Traffic()
      .Read(reads * size.elements, size.dtype)
      .Write(writes * size.elements, size.dtype)
      .Stream(Access::kElementwise, flops * size.elements, size.dtype);
}

Formula Fixed(int reads, int writes, double flops) {
  return [=](const Inputs& in) { return Passes(in, reads, writes, flops); };
}

// Each of the first `operands` arguments is a list or a scalar.
Formula Foreach(size_t operands, double flops) {
  return [=](const Inputs& in) { return Passes(in, CountLists(in, operands), 1, flops); };
}

Work ForeachReduce(const Inputs& in) {
  const ListSize size = SizeOfLists(in);
  return Traffic()
      .Read(size.elements, size.dtype)
      .Write(size.tensors, size.dtype)
      .Stream(Access::kReduction, 2 * size.elements, size.dtype);
}

// (params, grads, exp_avgs, exp_avg_sqs, max_exp_avg_sqs, steps, lr, beta1, beta2, weight_decay,
// eps, amsgrad, ...)
Work Adam(const Inputs& in) {
  const int states = in.number(11).value_or(0) != 0 ? 3 : 2;
  return Passes(in, 2 + states, 1 + states, 14);
}

// (params, grads, momentum_buffers, weight_decay, momentum, ...)
Work Sgd(const Inputs& in) {
  const int states = in.number(4).value_or(0) != 0 ? 1 : 0;
  return Passes(in, 2 + states, 1 + states, 2 + 2 * states);
}

}  // namespace

void AddOptimizers(FormulaTable& table) {
  constexpr Category kOptimizer = Category::kOptimizer;
  const auto add = [&](std::initializer_list<const char*> names, const Formula& formula) {
    for (const char* name : names) table.Add(std::string("_foreach_") + name, kOptimizer, formula);
  };
  add({"abs",   "acos", "asin",  "atan",       "ceil",  "cos",    "cosh",    "erf",
       "erfc",  "exp",  "expm1", "floor",      "frac",  "lgamma", "log",     "log10",
       "log1p", "log2", "neg",   "reciprocal", "round", "rsqrt",  "sigmoid", "sign",
       "sin",   "sinh", "sqrt",  "tan",        "tanh",  "trunc"},
      Foreach(1, 1));
  add({"add", "sub", "mul", "div", "pow", "maximum", "minimum", "clamp_min", "clamp_max"},
      Foreach(2, 1));
  add({"addcmul", "addcdiv", "lerp"}, Foreach(3, 3));
  add({"norm", "max", "powsum"}, ForeachReduce);
  add({"zero"}, Fixed(0, 1, 0));
  table.Add("_foreach_copy _foreach_clone", Category::kCopy, Fixed(1, 1, 0));
  table.Add("_fused_adam _fused_adamw", kOptimizer, Adam);
  table.Add("_fused_sgd", kOptimizer, Sgd);
  table.Add("_fused_adagrad", kOptimizer, Fixed(3, 2, 7));
  table.Add("_amp_foreach_non_finite_check_and_unscale", kOptimizer, Fixed(1, 1, 1));
}

}  // namespace tracecost::cost
