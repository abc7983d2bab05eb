// Ops that move or cast data without computing on it.
#include <algorithm>

#include "count/formulas.h"
#include "count/shapes.h"

namespace tracecost::cost {
namespace {

Work Moved(const Tensor& source, double elements, DType dtype) {
  return Traffic().Read(source).Write(elements, dtype).Stream(Access::kElementwise, 0, dtype);
}

// (destination, source)
Work Copy(const Inputs& in) {
  const Tensor& destination = in.tensor(0);
  return Moved(in.tensor(1), Elements(destination), destination.dtype);
}

// (self, dtype, ...)
Work Cast(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  return Moved(self, Elements(self), in.DTypeOr(1, self.dtype));
}

Work Rearrange(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  return Moved(self, Elements(self), self.dtype);
}

Work Concatenate(const Inputs& in) {
  Traffic traffic;
  DType dtype = DType::kUnknown;
  for (const Tensor& part : in.tensors(0)) {
    traffic.Read(part).Write(part);
    dtype = part.dtype;
  }
  return traffic.Stream(Access::kElementwise, 0, dtype);
}

// (self, repeats)
Work Repeat(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  const auto repeats = in.integers(1);
  Require(repeats.has_value(), "the repeats were not recorded");
  return Moved(self, Product({Elements(self), Product(*repeats)}), self.dtype);
}

// (self, padding): a pair for each dimension from the last. Negative padding crops.
Work Pad(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  const auto padding = in.integers(1);
  if (!padding) {
    return Moved(self, Product(in.OutputDims("the padding was not recorded")), self.dtype);
  }
  Require(padding->size() <= 2 * self.dims.size(), "there is more padding than dimensions");
  Dims padded = self.dims;
  for (size_t side = 0; side < padding->size(); ++side) {
    int64_t& size = padded[padded.size() - 1 - side / 2];
    Require(!__builtin_add_overflow(size, (*padding)[side], &size), "the sizes overflow 64 bits");
  }
  return Moved(self, Product(padded), self.dtype);
}

// (grad_output, self, padding)
Work PadBackward(const Inputs& in) {
  return Moved(in.tensor(0), Elements(in.tensor(1)), in.tensor(0).dtype);
}

// (grad_output, input_sizes, ...): the gradient of a view, in a tensor of zeros.
Work Embed(const Inputs& in) {
  const Tensor& grad = in.tensor(0);
  const auto sizes = in.integers(1);
  Require(sizes.has_value(), "the input's size was not recorded");
  return Moved(grad, Product(*sizes), grad.dtype);
}

// (self, kernel_size, dilation, padding, stride)
Work ImageToColumns(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  const auto kernel = in.integers(1);
  Require(kernel.has_value(), "the window was not recorded");
  const ConvGeometry geometry = {.input = {Dim(self, -2), Dim(self, -1)},
                                 .kernel = *kernel,
                                 .stride = in.integers(4).value_or(Dims{}),
                                 .padding = in.integers(3).value_or(Dims{}),
                                 .dilation = in.integers(2).value_or(Dims{})};
  const int64_t planes = ElementsIn(self.dims, 0, Axis(self, -2));
  return Moved(self, Product({planes, Product(*kernel), Product(ConvOutput(geometry))}),
               self.dtype);
}

// (self[batch, channels x taps, windows], output_size, kernel_size, ...)
Work ColumnsToImage(const Inputs& in) {
  const Tensor& self = in.tensor(0);
  const auto size = in.integers(1);
  const auto kernel = in.integers(2);
  Require(size && kernel && Product(*kernel) > 0, "the window was not recorded");
  return Moved(self, Product({SliceElements(self, -1) / Product(*kernel), Product(*size)}),
               self.dtype);
}

// The scalar may be on the host already, as an optimizer's step count is: only a memcpy tells.
Work ReadScalar(const Inputs& in) {
  return {.flops = 0, .bytes = ElementBytes(in.tensor(0).dtype), .dtype = in.tensor(0).dtype};
}

}  // namespace

void AddCopies(FormulaTable& table) {
  constexpr Category kCopy = Category::kCopy;
  table.Add("copy_ copy", kCopy, Copy);
  table.AddComposite("_to_copy", kCopy, Cast);
  table.AddComposite("clone", kCopy, Rearrange);
  table.Add(
      "flip roll channel_shuffle pixel_shuffle pixel_unshuffle split_with_sizes_copy "
      "fsdp::split_with_sizes_copy",
      kCopy, Rearrange);
  table.Add("cat _cat _chunk_cat fsdp::chunk_cat", kCopy, Concatenate);
  table.AddComposite("stack concat concatenate", kCopy, Concatenate);
  table.AddComposite("repeat", kCopy, Repeat);
  table.AddComposite("constant_pad_nd", kCopy, Pad);
  table.Add(
      "reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d "
      "replication_pad2d replication_pad3d",
      kCopy, Pad);
  table.Add(
      "reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward "
      "replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward",
      kCopy, PadBackward);
  table.AddComposite("slice_backward select_backward diagonal_backward unfold_backward", kCopy,
                     Embed);
  table.AddComposite("slice_scatter select_scatter diagonal_scatter", kCopy, Rearrange);
  table.Add("im2col", kCopy, ImageToColumns);
  table.Add("col2im", kCopy, ColumnsToImage);
  table.Add("_local_scalar_dense", Category::kMemcpy, ReadScalar);
}

// Some of these copy when they must, which shows as a copy inside them.
void AddViews(FormulaTable& table) {
  table.AddComposite(
      "view _unsafe_view view_as reshape reshape_as _reshape_alias flatten unflatten ravel t "
      "transpose permute movedim moveaxis swapaxes swapdims mT mH numpy_T adjoint expand expand_as "
      "broadcast_to broadcast_tensors squeeze unsqueeze select slice narrow split split_with_sizes "
      "unsafe_split unsafe_split_with_sizes tensor_split chunk unsafe_chunk unbind diagonal unfold "
      "as_strided alias detach lift_fresh view_as_real view_as_complex real imag conj _conj "
      "_neg_view resolve_conj resolve_neg contiguous to type_as atleast_1d atleast_2d atleast_3d "
      "meshgrid empty empty_like empty_strided empty_permuted new_empty new_empty_strided "
      "_efficientzerotensor resize resize_as set result_type can_cast promote_types size stride "
      "numel dim is_same_size is_floating_point is_complex is_nonzero is_pinned is_contiguous item "
      "record_stream _has_compatible_shallow_copy_type _assert_tensor_metadata _fused_sdp_choice "
      "_nnpack_available _debug_has_internal_overlap feature_dropout alpha_dropout "
      "inductor::_reinterpret_tensor inductor::_alloc_from_pool inductor::resize_storage_bytes_ "
      "_c10d_functional::wait_tensor c10d_functional::wait_tensor "
      "_c10d_functional::_wrap_tensor_autograd",
      Category::kView, [](const Inputs&) { return NoKernel(); });
}

}  // namespace tracecost::cost
