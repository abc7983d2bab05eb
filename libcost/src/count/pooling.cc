// Pooling and resampling, over the last dimensions of an image or volume.
#include <algorithm>

#include "count/formulas.h"

namespace tracecost::cost {
namespace {

// The positions of a window's parameters, after (self, kernel_size, stride, padding).
struct Window {
  size_t axes = 2;
  size_t dilation = kAbsent;
  size_t ceil_mode = kAbsent;
  bool writes_indices = false;
};

int64_t AlongAxis(const std::optional<Dims>& list, size_t axis, int64_t fallback) {
  return list ? (*list)[std::min(axis, list->size() - 1)] : fallback;
}

// The batch and the channels.
int64_t Planes(const Tensor& input, size_t axes) {
  Require(input.dims.size() > axes, "a tensor has too few dimensions");
  return ElementsIn(input.dims, 0, input.dims.size() - axes);
}

int64_t WindowsAlong(const Inputs& in, const Window& at, size_t axis, int64_t size) {
  const int64_t kernel = AlongAxis(in.integers(1), axis, 1);
  const int64_t stride = AlongAxis(in.integers(2), axis, kernel);
  const int64_t padding = AlongAxis(in.integers(3), axis, 0);
  Require(kernel > 0 && stride > 0, "a window's size or stride is not positive");
  const int64_t reach = Sum(Product({AlongAxis(in.integers(at.dilation), axis, 1), kernel - 1}), 1);
  const int64_t room = Sum(size, Product({2, padding})) - reach;
  Require(room >= 0, "the window is larger than the padded input");
  const int64_t whole = room / stride + 1;
  // The partial window of ceil_mode must start inside the input or its left padding.
  const bool partial = in.number(at.ceil_mode).value_or(0) != 0 && room % stride != 0 &&
                       Product({whole, stride}) < Sum(size, padding);
  return partial ? whole + 1 : whole;
}

Work Resampled(const Inputs& in, int64_t outputs, bool writes_indices, double flops) {
  const Tensor& input = in.tensor(0);
  Traffic traffic;
  traffic.Read(input).Write(outputs, input.dtype);
  if (writes_indices) traffic.Write(outputs, DType::kInt64);
  return traffic.Stream(Access::kElementwise, flops, input.dtype);
}

Formula Pool(const Window& at) {
  return [at](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    const auto kernel = in.integers(1);
    if (!kernel) {
      const int64_t outputs = Product(in.OutputDims("the window was not recorded"));
      return Resampled(in, outputs, at.writes_indices, Elements(input));
    }
    int64_t outputs = Planes(input, at.axes);
    double taps = 1;
    for (size_t axis = 0; axis < at.axes; ++axis) {
      const int64_t size = input.dims[input.dims.size() - at.axes + axis];
      outputs = Product({outputs, WindowsAlong(in, at, axis, size)});
      taps *= AlongAxis(kernel, axis, 1);
    }
    return Resampled(in, outputs, at.writes_indices, taps * outputs);
  };
}

// (self, output_size, ...), with `taps` multiply-adds for each result; 0 for a pool.
Formula Resize(size_t axes, double taps, bool writes_indices = false) {
  return [=](const Inputs& in) {
    const Tensor& input = in.tensor(0);
    const auto size = in.integers(1);
    int64_t outputs =
        size ? Planes(input, axes) : Product(in.OutputDims("the output size was not recorded"));
    for (size_t axis = 0; size && axis < axes; ++axis) {
      outputs = Product({outputs, AlongAxis(size, axis, 1)});
    }
    const double flops = taps > 0 ? 2 * (taps - 1) * outputs : Elements(input);
    return Resampled(in, outputs, writes_indices, flops);
  };
}

// (grad_output, self, ...). Only the size of `self` is needed.
Formula PoolBackward(size_t indices) {
  return [=](const Inputs& in) {
    const Tensor& grad = in.tensor(0);
    Traffic traffic;
    traffic.Read(grad).Write(in.tensor(1));
    if (const Tensor* chosen = in.FindTensor(indices)) traffic.Read(*chosen);
    return traffic.Stream(Access::kElementwise, Elements(grad), grad.dtype);
  };
}

// (grad_output, output_size, input_size, ...)
Work ResizeBackward(const Inputs& in) {
  const auto size = in.integers(2);
  const int64_t outputs = Product(size ? *size : in.OutputDims("the input size was not recorded"));
  return Resampled(in, outputs, false, Elements(in.tensor(0)));
}

// (input, grid[batch, positions..., coordinates], ...)
Work GridSample(const Inputs& in) {
  const Tensor& input = in.tensor(0);
  const Tensor& grid = in.tensor(1);
  const double outputs = Product({SliceElements(grid, -1), Dim(input, 1)});
  const double taps = Dim(grid, -1) == 3 ? 8 : 4;
  Work work = Traffic()
                  .Read(std::min<double>(Elements(input), taps * outputs), input.dtype)
                  .Read(grid)
                  .Write(outputs, input.dtype)
                  .Stream(Access::kGather, 2 * taps * outputs, input.dtype);
  work.upper_bound = true;
  return work;
}

// (grad_output, input, grid, ...)
Work GridSampleBackward(const Inputs& in) {
  return Traffic()
      .ReadInputs(in, 0, 3)
      .Write(in.tensor(1))
      .Write(in.tensor(2))
      .Stream(Access::kGather, std::nullopt, in.tensor(0).dtype);
}

}  // namespace

void AddPooling(FormulaTable& table) {
  constexpr Category kPooling = Category::kPooling;
  table.Add("max_pool2d_with_indices", kPooling, Pool({2, 4, 5, true}));
  table.Add("max_pool3d_with_indices", kPooling, Pool({3, 4, 5, true}));
  table.AddComposite("max_pool1d", kPooling, Pool({1, 4, 5}));
  table.AddComposite("max_pool2d mkldnn_max_pool2d", kPooling, Pool({2, 4, 5}));
  table.AddComposite("max_pool3d", kPooling, Pool({3, 4, 5}));
  table.Add("avg_pool2d", kPooling, Pool({.axes = 2, .ceil_mode = 4}));
  table.Add("avg_pool3d", kPooling, Pool({.axes = 3, .ceil_mode = 4}));
  table.Add("_adaptive_avg_pool2d", kPooling, Resize(2, 0));
  table.Add("_adaptive_avg_pool3d", kPooling, Resize(3, 0));
  table.Add("adaptive_max_pool2d", kPooling, Resize(2, 0, true));
  table.Add("adaptive_max_pool3d", kPooling, Resize(3, 0, true));
  table.Add("max_pool2d_with_indices_backward max_pool3d_with_indices_backward", kPooling,
            PoolBackward(7));
  table.Add("adaptive_max_pool2d_backward adaptive_max_pool3d_backward", kPooling, PoolBackward(2));
  table.Add(
      "avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward "
      "_adaptive_avg_pool3d_backward",
      kPooling, PoolBackward(kAbsent));

  // The form that takes scale factors calls the one that takes the size.
  table.AddComposite("upsample_nearest1d _upsample_nearest_exact1d", kPooling, Resize(1, 1));
  table.AddComposite("upsample_nearest2d _upsample_nearest_exact2d", kPooling, Resize(2, 1));
  table.AddComposite("upsample_nearest3d _upsample_nearest_exact3d", kPooling, Resize(3, 1));
  table.AddComposite("upsample_linear1d", kPooling, Resize(1, 2));
  table.AddComposite("upsample_bilinear2d _upsample_bilinear2d_aa", kPooling, Resize(2, 4));
  table.AddComposite("upsample_bicubic2d _upsample_bicubic2d_aa", kPooling, Resize(2, 16));
  table.AddComposite("upsample_trilinear3d", kPooling, Resize(3, 8));
  table.Add(
      "upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward "
      "_upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward "
      "_upsample_nearest_exact3d_backward upsample_linear1d_backward "
      "upsample_bilinear2d_backward _upsample_bilinear2d_aa_backward "
      "upsample_bicubic2d_backward _upsample_bicubic2d_aa_backward "
      "upsample_trilinear3d_backward",
      kPooling, ResizeBackward);
  table.Add("grid_sampler_2d grid_sampler_3d cudnn_grid_sampler", kPooling, GridSample);
  table.Add("grid_sampler_2d_backward grid_sampler_3d_backward", kPooling, GridSampleBackward);
}

}  // namespace tracecost::cost
