// Reductions, scans, softmax and sorting.
#include <algorithm>
#include <bitset>

#include "count/formulas.h"

namespace tracecost::cost {
namespace {

enum class Reduced : uint8_t { kSame, kWidened, kBool, kIndex, kWithIndex, kPair };

struct Reduction {
  size_t dims = 1;
  size_t dtype = kAbsent;
  Reduced result = Reduced::kSame;
  double flops = 1;  // For each element read.
};

// Sums of integers come out as int64.
DType Widened(DType dtype) { return IsFloating(dtype) ? dtype : DType::kInt64; }

// The elements that go into one result; 0 if the dimensions were not recorded.
int64_t ReducedElements(const Inputs& in, size_t position) {
  const Tensor& input = in.tensor(0);
  const auto axes = in.integers(position);
  if (!axes) {
    const bool all = in.size() <= 2 || in.has_values();
    return all ? Elements(input) : 0;
  }
  std::bitset<kMaxRank> reduced;
  int64_t length = 1;
  for (const int64_t axis : *axes) {
    if (!reduced[Axis(input, axis)]) length *= Dim(input, axis);
    reduced.set(Axis(input, axis));
  }
  return length;
}

Work Reduce(const Inputs& in, Reduction spec) {
  const Tensor& input = in.tensor(0);
  if (Elements(input) == 0) return NoKernel();
  // The overload without dimensions, (self, dtype) or (self, unbiased), has a scalar in their
  // place.
  if (in.size() == 2 && spec.dims == 1 && spec.result != Reduced::kIndex) {
    if (spec.dtype != kAbsent) spec.dtype = 1;
    spec.dims = kAbsent;
  }
  const int64_t length = ReducedElements(in, spec.dims);
  if (length == 0) in.Infer("a small result, as the reduced dimensions were not recorded");
  const int64_t results = length == 0 ? 1 : Elements(input) / length;

  DType dtype = spec.result == Reduced::kWidened ? Widened(input.dtype) : input.dtype;
  if (spec.result == Reduced::kBool) dtype = DType::kBool;
  if (spec.result == Reduced::kIndex) dtype = DType::kInt64;
  Traffic traffic;
  traffic.Read(input).Write(results, in.DTypeOr(spec.dtype, dtype));
  if (spec.result == Reduced::kPair) traffic.Write(results, dtype);
  if (spec.result == Reduced::kWithIndex && in.size() > 2) traffic.Write(results, DType::kInt64);
  return traffic.Stream(Access::kReduction, spec.flops * Elements(input), input.dtype, length);
}

// max and min also name the pointwise choice between two tensors.
Work Extreme(const Inputs& in) {
  const Tensor* other = in.FindTensor(1);
  if (other == nullptr) return Reduce(in, {.result = Reduced::kWithIndex});
  Op choice = in.op();
  choice.name = "aten::maximum";
  const Answer<Work> work = CountWork(choice);
  if (!work) Refuse(work.reason);
  return *work;
}

int64_t RowLength(const Inputs& in, size_t dim) {
  const auto axis = in.integer(dim);
  return axis ? Dim(in.tensor(0), *axis) : 0;
}

// (self, dim, [dtype])
Formula Scan(bool with_indices) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    Traffic traffic;
    traffic.Read(input);
    if (with_indices) {
      traffic.Write(input).Write(Elements(input), DType::kInt64);
    } else {
      traffic.Write(Elements(input),
                    in.DTypeOr(2, in.in_place() ? input.dtype : Widened(input.dtype)));
    }
    return traffic.Stream(Access::kRowwise, Elements(input), input.dtype, RowLength(in, 1));
  };
}

// Maximum, subtraction, exponential, sum and division.
constexpr double kSoftmaxFlops = 5;

// (self, dim, half_to_float), or (self, dim, dtype) for the public op.
Formula Softmax(bool takes_dtype) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    const bool to_float = in.number(2).value_or(0) != 0;
    const DType result = takes_dtype ? in.DTypeOr(2, input.dtype)
                         : to_float  ? DType::kFloat32
                                     : input.dtype;
    return Traffic()
        .Read(input)
        .Write(Elements(input), result)
        .Stream(Access::kRowwise, kSoftmaxFlops * Elements(input), input.dtype, RowLength(in, 1));
  };
}

// (self, mask, dim, mask_type)
Work MaskedSoftmax(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  return Traffic().ReadInputs(in, 0, 2).Write(input).Stream(
      Access::kRowwise, kSoftmaxFlops * Elements(input), input.dtype, RowLength(in, 2));
}

// (grad_output, output, dim, input_dtype)
Work SoftmaxBackward(const Inputs& in) {
  const Tensor& grad = in.tensor(0);
  return Traffic()
      .ReadInputs(in, 0, 2)
      .Write(Elements(grad), in.DTypeOr(3, grad.dtype))
      .Stream(Access::kRowwise, 4.0 * Elements(grad), grad.dtype, RowLength(in, 2));
}

// (self, [stable], dim, descending, [values, indices])
Work Sort(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  const bool has_stable = in.size() == 4 || in.size() == 6;
  return Traffic()
      .Read(input)
      .Write(input)
      .Write(Elements(input), DType::kInt64)
      .Stream(Access::kRowwise, 0, input.dtype, RowLength(in, has_stable ? 2 : 1));
}

// (self, k, dim, ...). kthvalue keeps one of the k.
Formula Select(bool keeps_all) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    const int64_t axis = in.integer(2).value_or(-1);
    if (!in.integer(1)) in.Infer("a small result, as k was not recorded");
    const double kept =
        Product({SliceElements(input, axis), keeps_all ? in.integer(1).value_or(1) : 1});
    return Traffic()
        .Read(input)
        .Write(kept, input.dtype)
        .Write(kept, DType::kInt64)
        .Stream(Access::kReduction, 0, input.dtype, Dim(input, axis));
  };
}

// Gives each of the values at `values` its place among sorted boundaries.
Formula Search(size_t values) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(values);
    return Traffic()
        .ReadInputs(in, 0, 2)
        .Write(Elements(input), in.number(2).value_or(0) != 0 ? DType::kInt32 : DType::kInt64)
        .Stream(Access::kGather, 0, input.dtype);
  };
}

// One pass over the operands, with a result whose size depends on their values.
Formula Scrutinize(size_t operands) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    if (Elements(input) == 0) return NoKernel();
    if (!in.op().output_dims) in.Infer("a small result, as its size depends on the data");
    const int64_t results = in.op().output_dims ? Product(*in.op().output_dims) : 0;
    return Traffic()
        .ReadInputs(in, 0, operands)
        .Write(Sum(results, 1), DType::kInt64)
        .Stream(Access::kReduction, 0, input.dtype, Elements(input));
  };
}

Work Equal(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  if (Elements(input) == 0) return NoKernel();
  return Traffic()
      .ReadInputs(in, 0, 2)
      .Write(1, DType::kBool)
      .Stream(Access::kReduction, Elements(input), input.dtype, Elements(input));
}

}  // namespace

void AddReductions(FormulaTable& table) {
  constexpr Category kReduction = Category::kReduction;
  const auto add = [&](std::string_view names, const Reduction& spec) {
    table.Add(names, kReduction, [spec](const Inputs& in) { return Reduce(in, spec); });
  };
  add("sum nansum prod", {1, 3, Reduced::kWidened});
  add("mean nanmean", {1, 3});
  add("amax amin", {});
  add("logsumexp", {.flops = 4});
  add("all any _is_all_true _is_any_true", {.result = Reduced::kBool});
  add("argmax argmin count_nonzero", {.result = Reduced::kIndex});
  add("median nanmedian mode", {.result = Reduced::kWithIndex});
  add("aminmax _aminmax", {.result = Reduced::kPair, .flops = 2});
  add("var std", {.flops = 3});
  add("var_mean std_mean", {.result = Reduced::kPair, .flops = 3});
  add("linalg_vector_norm norm", {.dims = 2, .dtype = 4, .flops = 2});
  table.Add("max min", kReduction, Extreme);
  table.Add("equal", kReduction, Equal);
  table.Add("cumsum cumprod logcumsumexp _logcumsumexp", kReduction, Scan(false));
  table.Add("cummax cummin _cummax_helper _cummin_helper", kReduction, Scan(true));
  table.Add("bincount histc", kReduction, Scrutinize(2));
  table.Add("nonzero nonzero_static", Category::kIndexing, Scrutinize(1));

  constexpr Category kSoftmax = Category::kSoftmax;
  table.Add("_softmax _log_softmax", kSoftmax, Softmax(false));
  table.Add("_safe_softmax", kSoftmax, Softmax(true));
  table.AddComposite("softmax log_softmax", kSoftmax, Softmax(true));
  table.Add("_masked_softmax", kSoftmax, MaskedSoftmax);
  table.Add("_softmax_backward_data _log_softmax_backward_data", kSoftmax, SoftmaxBackward);

  constexpr Category kSort = Category::kSort;
  table.Add("sort", kSort, Sort);
  table.Add("topk", kSort, Select(true));
  table.Add("kthvalue", kSort, Select(false));
  table.Add("bucketize", kSort, Search(0));
  table.Add("searchsorted", kSort, Search(1));
  table.Add("_unique _unique2 unique_dim unique_consecutive", kSort, Scrutinize(1));
}

}  // namespace tracecost::cost
