// Ops that compute each element of the result from the same element of their operands.
#include <algorithm>
#include <cmath>

#include "count/formulas.h"

namespace tracecost::cost {
namespace {

enum class Result : uint8_t { kPromoted, kFloating, kBool, kReal, kFirst };

struct Elementwise {
  size_t operands = 1;  // The leading arguments that may be tensors; a later one is `out`.
  double flops = 1;     // For each element. A transcendental function counts as one.
  Result result = Result::kPromoted;
};

DType RealPart(DType dtype) {
  if (dtype == DType::kComplex128) return DType::kFloat64;
  if (dtype == DType::kComplex64) return DType::kFloat32;
  return dtype == DType::kComplex32 ? DType::kFloat16 : dtype;
}

bool HasFraction(const Inputs& in, size_t operands) {
  for (size_t index = 0; index < operands; ++index) {
    if (const auto value = in.number(index); value && *value != std::floor(*value)) return true;
  }
  return false;
}

Work Map(const Inputs& in, const Elementwise& spec) {
  std::vector<const Tensor*> operands;
  Dims dims;
  for (size_t index = 0; index < spec.operands; ++index) {
    if (const Tensor* operand = in.FindTensor(index)) {
      operands.push_back(operand);
      dims = Broadcast(dims, operand->dims);
    }
  }
  if (operands.empty()) in.RefuseMissing(0);
  const double elements = Product(dims);
  if (elements == 0) return NoKernel();

  DType computed = ResultType(operands);
  if (spec.result == Result::kFloating || HasFraction(in, spec.operands)) {
    computed = FloatingType(computed);
  }
  DType result = spec.result == Result::kBool   ? DType::kBool
                 : spec.result == Result::kReal ? RealPart(computed)
                                                : computed;
  if (const Tensor* out = in.FindOut(spec.operands)) result = out->dtype;
  if (in.in_place() || spec.result == Result::kFirst) result = operands.front()->dtype;

  Traffic traffic;
  for (const Tensor* operand : operands) {
    // A Python number is recorded as a 0-dim tensor, and travels with the launch.
    if (!operand->dims.empty() || dims.empty()) traffic.Read(*operand);
  }
  return traffic.Write(elements, result)
      .Stream(Access::kElementwise, spec.flops * elements, computed);
}

// Writes its first argument without reading it.
Work Fill(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  return Traffic()
      .Write(StoredElements(self), self.dtype)
      .Stream(Access::kElementwise, 0, self.dtype);
}

// (start, end, step, out), which the other forms call. `out` is still empty when it is recorded.
Work Arange(const Inputs& in) {
  const Tensor& out = in.tensor(in.size() == 0 ? 0 : in.size() - 1);
  double elements = Elements(out);
  if (elements == 0) {
    const bool has_start = in.size() > 2;
    const auto end = in.number(has_start ? 1 : 0);
    Require(end.has_value(), "the range was not recorded");
    const double start = has_start ? in.number(0).value_or(0) : 0;
    const double step = in.number(2).value_or(1);
    Require(step != 0, "the step is zero");
    elements = std::ceil((*end - start) / step);
  }
  return Traffic().Write(elements, out.dtype).Stream(Access::kElementwise, 0, out.dtype);
}

// Also writes the mask that its backward reads.
Work Dropout(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  return Traffic()
      .Read(input)
      .Write(input)
      .Write(Elements(input), DType::kBool)
      .Stream(Access::kElementwise, Elements(input), input.dtype);
}

// (input, p, train): the public op, which on a GPU runs the fused one.
Work MaybeDropout(const Inputs& in) {
  Require(in.number(1) && in.number(2), "whether it trains was not recorded");
  return in.number(1) == 0 || in.number(2) == 0 ? NoKernel() : Dropout(in);
}

// Multiplies one half of its input by the sigmoid of the other.
Work Glu(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  return Traffic()
      .Read(input)
      .Write(Elements(input) / 2.0, input.dtype)
      .Stream(Access::kElementwise, Elements(input), input.dtype);
}

// Reads its first `operands` arguments and writes `results` tensors like the one at `like`.
Formula SameSize(size_t operands, size_t like, int results, double flops) {
  return [=](const Inputs& in) {
    const Tensor& model = in.tensor(like);
    const double elements = Elements(model);
    return Traffic()
        .ReadInputs(in, 0, operands)
        .Write(results * elements, model.dtype)
        .Stream(Access::kElementwise, flops * elements, model.dtype);
  };
}

}  // namespace

void AddPointwise(FormulaTable& table) {
  constexpr Category kPointwise = Category::kPointwise;
  const auto add = [&](std::string_view names, const Elementwise& spec) {
    table.Add(names, kPointwise, [spec](const Inputs& in) { return Map(in, spec); });
  };
  add("neg negative positive sign sgn ceil floor round trunc fix frac square relu relu6 threshold "
      "hardtanh leaky_relu hardshrink softshrink nan_to_num bitwise_not conj_physical "
      "_conj_physical",
      {1, 1});
  add("abs absolute angle", {1, 1, Result::kReal});
  add("exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tan asin acos atan sinh "
      "cosh tanh asinh acosh atanh sinc erf erfc erfinv lgamma digamma i0 sigmoid logit deg2rad "
      "rad2deg special_entr special_erfcx special_i0e special_i1 special_i1e special_ndtri "
      "special_log_ndtr",
      {1, 1, Result::kFloating});
  add("silu elu selu celu softplus hardsigmoid log_sigmoid_forward", {1, 2});
  add("gelu mish hardswish fake_quantize_per_tensor_affine", {1, 4});
  add("isnan isinf isfinite isposinf isneginf signbit logical_not", {1, 1, Result::kBool});
  add("tril triu", {1, 0});
  add("bernoulli poisson _standard_gamma", {1, 0});

  add("add sub subtract rsub mul multiply floor_divide remainder fmod pow maximum minimum fmax "
      "fmin clamp_min clamp_max copysign nextafter heaviside gcd lcm bitwise_and bitwise_or "
      "bitwise_xor bitwise_left_shift bitwise_right_shift __lshift__ __rshift__ __ilshift__ "
      "__irshift__ _prelu_kernel",
      {2, 1});
  add("div divide true_divide atan2 hypot ldexp xlogy special_xlog1py logaddexp logaddexp2 igamma "
      "igammac float_power",
      {2, 1, Result::kFloating});
  add("eq ne lt le gt ge logical_and logical_or logical_xor", {2, 1, Result::kBool});
  add("_add_relu", {2, 2});
  add("clamp clip", {3, 2});
  add("addcmul addcdiv lerp", {3, 3});
  add("masked_fill", {2, 0, Result::kFirst});
  add("where", {3, 0});

  add("threshold_backward hardtanh_backward leaky_relu_backward hardshrink_backward "
      "softshrink_backward hardsigmoid_backward native_dropout_backward _masked_scale",
      {2, 1});
  add("sigmoid_backward tanh_backward logit_backward softplus_backward hardswish_backward", {2, 3});
  table.Add("log_sigmoid_backward", kPointwise, SameSize(2, 0, 1, 3));
  add("gelu_backward silu_backward mish_backward", {2, 8});
  table.Add("elu_backward", kPointwise, SameSize(6, 0, 1, 3));
  table.Add("_prelu_kernel_backward", kPointwise, SameSize(3, 0, 2, 2));
  table.Add("glu", kPointwise, Glu);
  table.Add("glu_backward", kPointwise, SameSize(2, 1, 1, 3));
  table.Add("complex polar", kPointwise, SameSize(2, 0, 2, 0));
  table.Add("native_dropout _fused_dropout", kPointwise, Dropout);
  table.Add("dropout", kPointwise, MaybeDropout);
  table.Add("_transform_bias_rescale_qkv", kPointwise, SameSize(2, 0, 1, 2));
  table.Add("_masked_softmax_backward", Category::kSoftmax, SameSize(3, 0, 1, 4));
  table.Add("_amp_update_scale _assert_async", kPointwise, SameSize(3, 0, 1, 1));
  table.Add("polygamma", kPointwise, SameSize(2, 1, 1, 1));

  table.Add(
      "fill_ zero_ normal_ uniform_ bernoulli_ random_ exponential_ geometric_ cauchy_ "
      "log_normal_",
      kPointwise, Fill);
  table.AddComposite("arange", kPointwise, Arange);
  table.AddComposite("zeros_like ones_like full_like rand_like randn_like", kPointwise, Fill);
}

}  // namespace tracecost::cost
