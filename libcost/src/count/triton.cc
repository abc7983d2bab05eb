// Triton kernels, from the best evidence at hand: inductor's hints, the source, the buffers.
#include <algorithm>
#include <cmath>

#include "count/formulas.h"
#include "count/kernel_names.h"
#include "count/shapes.h"
#include "count/triton_source.h"

namespace tracecost::cost {
namespace {

struct Kernel {
  const Inputs& in;
  std::string_view source;
  TritonBody body;                     // Empty without a source that fits the inputs.
  std::vector<const Tensor*> buffers;  // The recorded ones, in order.
};

// Another kernel's source would count the wrong buffers.
bool Fits(const TritonBody& body, const Inputs& in) {
  for (size_t index = 0; index < in.size(); ++index) {
    if (in.FindTensor(index) == nullptr) continue;
    if (index >= body.parameters.size() || body.parameters[index].name.ends_with("numel")) {
      return false;
    }
  }
  return true;
}

Kernel Describe(const Inputs& in) {
  Kernel kernel = {in, in.op().triton ? std::string_view(in.op().triton->source) : ""};
  std::vector<std::optional<double>> values;
  for (size_t index = 0; index < in.size(); ++index) {
    values.push_back(in.number(index));
    if (const Tensor* buffer = in.FindTensor(index)) kernel.buffers.push_back(buffer);
  }
  kernel.body = ReadTritonSource(kernel.source, values);
  if (!Fits(kernel.body, in)) kernel.body = {};
  return kernel;
}

// `poi` of `triton_poi_fused_add_0`.
std::string_view KindOf(std::string_view name) {
  constexpr std::string_view kPrefix = "triton_";
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size(), 3) : "";
}

bool Reduces(const Kernel& kernel) {
  const std::string_view kind = KindOf(kernel.in.op().name);
  return kind == "red" || kind == "per" || kernel.body.sizes.contains("r0_numel") ||
         kernel.body.sizes.contains("rnumel");
}

// Each pointer as the source uses it, and no more than its buffer holds.
Traffic TrafficOfSource(const Kernel& kernel) {
  Traffic traffic;
  for (size_t index = 0; index < kernel.body.parameters.size(); ++index) {
    const TritonParameter& parameter = kernel.body.parameters[index];
    const Tensor* buffer = kernel.in.FindTensor(index);
    if (buffer == nullptr && !parameter.pointee) {
      Require(parameter.loaded + parameter.stored == 0, "its inputs were not recorded");
      continue;
    }
    double loaded = parameter.loaded;
    double stored = parameter.stored;
    if (!kernel.body.is_followed) {
      const bool both = parameter.name.starts_with("in_out_ptr");
      const bool written = stored > 0 || parameter.name.starts_with("out_ptr");
      loaded = both || loaded > 0 || !written ? INFINITY : 0;
      stored = both || written ? INFINITY : 0;
    }
    // What a kernel reads back from its own output is no input.
    if (parameter.name.starts_with("out_ptr") && !Contains(kernel.source, "tl.atomic_")) loaded = 0;
    const double held = buffer != nullptr ? StoredElements(*buffer) : INFINITY;
    Require(std::isfinite(std::min(loaded + stored, held)), "its inputs were not recorded");
    const DType dtype = buffer != nullptr ? buffer->dtype : *parameter.pointee;
    traffic.Read(std::min(loaded, held), dtype).Write(std::min(stored, held), dtype);
  }
  return traffic;
}

// The product of the sizes that the kernel is passed, which its loops don't exceed.
double LoopBound(const Inputs& in) {
  const std::string_view kind = KindOf(in.op().name);
  if (kind != "poi" && kind != "red" && kind != "per") return INFINITY;
  std::optional<double> bound;
  for (size_t index = 0; index < in.size(); ++index) {
    if (const auto size = in.number(index)) bound = bound.value_or(1) * *size;
  }
  return bound > 0 ? *bound : INFINITY;
}

// Each buffer once, and the last one written.
Traffic TrafficOfBuffers(const Kernel& kernel) {
  Require(!kernel.buffers.empty(), "its inputs were not recorded");
  // A window reaches several elements a step. A buffer past that is read in part, as is any
  // oversized one in a kernel that is named after a slice or a lookup.
  static constexpr std::string_view kPartialReaders[] = {
      "_slice", "_split", "_select", "_unbind", "_index", "_gather", "_embedding"};
  const bool reads_parts = std::ranges::any_of(
      kPartialReaders, [&](std::string_view op) { return Contains(kernel.in.op().name, op); });
  const double most_per_step = reads_parts ? 1 : 16;
  const double steps = LoopBound(kernel.in);
  Traffic traffic;
  for (const Tensor* buffer : kernel.buffers) {
    const double held = StoredElements(*buffer);
    const double reached = held > most_per_step * steps ? steps : held;
    if (buffer == kernel.buffers.back()) {
      traffic.Write(reached, buffer->dtype);
    } else {
      traffic.Read(reached, buffer->dtype);
    }
  }
  return traffic;
}

std::optional<Work> MatmulOfSource(const Kernel& kernel) {
  const TritonSizes& sizes = kernel.body.sizes;
  const auto size_of = [&](std::string_view name) -> int64_t {
    const auto found = sizes.find(name);
    return found != sizes.end() && found->second < 0x1p62 ? found->second : 0;
  };
  const auto& parameters = kernel.body.parameters;
  const auto a = std::ranges::find(parameters, "arg_A", &TritonParameter::name);
  GemmShape shape = {1, size_of("M"), size_of("N"), size_of("K")};
  if (a == parameters.end() || std::min({shape.m, shape.n, shape.k}) <= 0) return std::nullopt;
  const Tensor* left = kernel.in.FindTensor(a - parameters.begin());
  if (left == nullptr && Contains(kernel.source, "idx_q")) return std::nullopt;  // A batch.
  if (left != nullptr) shape.batch = std::max<int64_t>(1, Elements(*left) / shape.m / shape.k);
  return GemmWork(shape, left != nullptr ? left->dtype : a->pointee.value_or(DType::kUnknown));
}

// Two neighbouring buffers that multiply to the size of a later one.
std::optional<Work> MatmulOfBuffers(const Kernel& kernel) {
  const auto& buffers = kernel.buffers;
  constexpr size_t kMostLeadingBuffers = 8;
  for (size_t first = 0; first + 2 < buffers.size() && first < kMostLeadingBuffers; ++first) {
    const Tensor& a = *buffers[first];
    const Tensor& b = *buffers[first + 1];
    if (a.dims.size() < 2 || b.dims.size() < 2 || a.dtype != b.dtype) continue;
    if (Elements(a) == 0 || Elements(b) == 0) continue;
    // The kernel gets whole buffers, so a weight may be there untransposed.
    const int64_t k = Dim(a, -1);
    if (Dim(b, -2) != k && Dim(b, -1) != k) continue;
    const int64_t batch = ElementsIn(b.dims, 0, b.dims.size() - 2);
    const GemmShape shape = {batch, Elements(a) / k / batch, Elements(b) / k / batch, k};
    const int64_t outputs = Product({batch, shape.m, shape.n});
    if (std::none_of(buffers.begin() + first + 2, buffers.end(),
                     [&](const Tensor* buffer) { return Elements(*buffer) == outputs; })) {
      continue;
    }
    kernel.in.Infer("a matrix product, from the sizes of the buffers");
    return GemmWork(shape, a.dtype);
  }
  return std::nullopt;
}

// (q, k, v, logsumexp, ...). The block mask is data, so all scores count.
std::optional<Work> FlexAttention(const Kernel& kernel) {
  const std::string& name = kernel.in.op().name;
  if (!Contains(name, "flex_attention") && !Contains(kernel.source, "arg_Q")) return std::nullopt;
  const auto& buffers = kernel.buffers;
  if (buffers.size() < 3) return std::nullopt;
  const Dims& q = buffers[0]->dims;
  const Dims& k = buffers[1]->dims;
  if (q.size() != 4 || k.size() != 4 || q[1] % std::max<int64_t>(1, k[1]) != 0) return std::nullopt;
  const bool backward = Contains(name, "backward") || Contains(kernel.source, "arg_DELTA");
  Work work =
      AttentionWork({q[0], q[1], k[1], q[2], k[2], q[3], Dim(*buffers[2], -1), false, backward},
                    buffers[0]->dtype);
  work.upper_bound = true;
  return work;
}

std::optional<Work> TemplateWork(const Kernel& kernel) {
  if (auto attention = FlexAttention(kernel)) return attention;
  auto work = MatmulOfSource(kernel);
  if (!work && !Contains(kernel.in.op().name, "conv")) work = MatmulOfBuffers(kernel);
  if (work && work->dtype == DType::kFloat32 &&
      (Contains(kernel.source, "ALLOW_TF32 : tl.constexpr = True") ||
       Contains(kernel.source, "allow_tf32=True"))) {
    work->dtype = DType::kTFloat32;
  }
  return work;
}

int64_t RowLength(const Kernel& kernel) {
  std::optional<double> length = kernel.in.number(kernel.in.size() - 1);
  for (const char* name : {"r0_numel", "rnumel"}) {
    const auto found = kernel.body.sizes.find(name);
    if (found != kernel.body.sizes.end()) length = found->second;
  }
  return length > 0 && length < 0x1p62 ? static_cast<int64_t>(*length) : 0;
}

DType MainType(const Kernel& kernel) {
  if (!kernel.buffers.empty()) {
    return (*std::ranges::max_element(kernel.buffers, {}, [](auto* t) { return Elements(*t); }))
        ->dtype;
  }
  for (const TritonParameter& parameter : kernel.body.parameters) {
    if (parameter.pointee) return *parameter.pointee;
  }
  return DType::kUnknown;
}

// Inductor counts for the sizes that it compiled with, so its counts hold only for static kernels.
TritonKernel HintsOf(const Kernel& kernel) {
  TritonKernel hints;
  if (!kernel.body.is_static) return hints;
  if (const auto& given = kernel.in.op().triton) {
    if (given->bytes > 0) hints.bytes = given->bytes;
    if (given->flops > 0) hints.flops = given->flops;
  }
  if (const auto gigabytes = InductorHint(kernel.source, "kernel_num_gb");
      gigabytes && !hints.bytes) {
    hints.bytes = std::round(*gigabytes * 1e9);
  }
  if (!hints.flops) hints.flops = InductorHint(kernel.source, "kernel_flop");
  return hints;
}

Work StreamWork(const Kernel& kernel, const TritonKernel& hints) {
  const bool has_source = !kernel.body.parameters.empty();
  Traffic traffic;
  if (hints.bytes && kernel.buffers.empty()) {
    traffic.Read(*hints.bytes / 2, DType::kUInt8).Write(*hints.bytes / 2, DType::kUInt8);
  } else {
    traffic = has_source ? TrafficOfSource(kernel) : TrafficOfBuffers(kernel);
    // A hand-written kernel may store through pointers of its own making.
    if (traffic.written() == 0) traffic = TrafficOfBuffers(kernel);
  }
  if (!hints.bytes && !has_source) kernel.in.Infer("one pass over each buffer, without the source");
  if (!hints.bytes && kernel.buffers.empty()) kernel.in.Infer("the sizes, from the source alone");
  const bool reduces = Reduces(kernel);
  return traffic.Stream(reduces ? Access::kRowwise : Access::kElementwise, hints.flops,
                        MainType(kernel), reduces ? RowLength(kernel) : 0);
}

}  // namespace

Work TritonWork(const Inputs& in) {
  const Kernel kernel = Describe(in);
  const TritonKernel hints = HintsOf(kernel);
  const bool multiplies = KindOf(in.op().name) == "tem" || Contains(kernel.source, "tl.dot(") ||
                          Contains(in.op().name, "flex_attention");
  const bool is_template = multiplies && KindOf(in.op().name) != "poi" && !Reduces(kernel);
  std::optional<Work> work = is_template ? TemplateWork(kernel) : std::nullopt;
  if (!work) {
    work = StreamWork(kernel, hints);
    if (is_template) ShapeAsProduct(*work);
    if (is_template && !hints.flops) in.Infer("its traffic alone, as its products are not known");
  } else if (work->category == Category::kGemm && !kernel.buffers.empty()) {
    const bool has_source = !kernel.body.parameters.empty();
    (has_source ? TrafficOfSource(kernel) : TrafficOfBuffers(kernel)).CountInto(*work);
  }
  if (hints.bytes && work->bytes > 0) {
    if (auto* stream = std::get_if<StreamShape>(&work->shape)) {
      stream->written_bytes *= *hints.bytes / work->bytes;
    }
    work->bytes = *hints.bytes;
  }
  return *work;
}

}  // namespace tracecost::cost
