#include "tools/replay/aten/contents.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "tools/replay/core/op_names.h"
#include "tools/replay/core/values.h"

namespace tracecost::replay {
namespace {

using Kind = Contents::Kind;
using Dims = std::vector<int64_t>;

// Reads the other arguments of a call. What is absent reads as empty, or as the fallback.
class Neighbours {
 public:
  explicit Neighbours(const Binding& binding) : binding_(binding) {}

  bool Has(std::string_view name) const { return binding_.Named(name) != nullptr; }

  Dims DimsOf(std::string_view name) const {
    const Input* input = binding_.Named(name);
    return input != nullptr && input->kind == Input::Kind::kTensor ? input->shapes[0].dims : Dims();
  }

  int64_t SizeOf(std::string_view name, int64_t axis) const {
    const Dims dims = DimsOf(name);
    const auto rank = static_cast<int64_t>(dims.size());
    return axis >= -rank && axis < rank ? dims[(axis + rank) % rank] : 1;
  }

  // Of the last `axes` axes.
  int64_t ElementsOf(std::string_view name, size_t axes = SIZE_MAX) const {
    const Dims dims = DimsOf(name);
    return static_cast<int64_t>(std::accumulate(dims.end() - std::min(axes, dims.size()),
                                                dims.end(), uint64_t{1}, std::multiplies()));
  }

  int64_t ValueOf(std::string_view name, int64_t fallback) const {
    const auto number = Has(name) ? ParseNumber(binding_.Named(name)->value) : std::nullopt;
    if (number && std::holds_alternative<bool>(*number)) return std::get<bool>(*number) ? 1 : 0;
    return number && std::holds_alternative<int64_t>(*number) ? std::get<int64_t>(*number)
                                                              : fallback;
  }

 private:
  const Binding& binding_;
};

// Bags of equal length.
Contents BagContents(std::string_view name, const Neighbours& call) {
  const int64_t lookups = call.ElementsOf("indices");
  const int64_t bags = call.Has("grad") ? call.SizeOf("grad", 0) : call.ElementsOf("offsets");
  if (name == "offsets") {
    const bool has_end =
        call.ValueOf("include_last_offset", 0) != 0 || call.ElementsOf("offsets") > bags;
    return {has_end ? Kind::kFenceposts : Kind::kRamp, lookups};
  }
  if (name == "offset2bag") return {Kind::kRamp, bags};
  if (name == "bag_size") {
    return {Kind::kConstant, std::max<int64_t>(lookups / std::max<int64_t>(bags, 1), 1)};
  }
  return {Kind::kBelow, call.ValueOf("num_weights", call.SizeOf("weight", 0))};
}

Contents IntegerContents(std::string_view op, std::string_view name, const Neighbours& call) {
  if (HoldsAnyOf(op, {"embedding"})) {
    return op == "embedding_renorm" ? Contents{Kind::kBelow, call.SizeOf("self", 0)}
                                    : BagContents(name, call);
  }
  if (name == "offs") return {Kind::kGroupEnds, call.SizeOf("self", 0)};
  if (op == "one_hot") return {Kind::kBelow, call.ValueOf("num_classes", 1)};
  if (name == "target") {
    return {Kind::kBelow, call.SizeOf("self", call.DimsOf("self").size() > 1 ? 1 : 0)};
  }
  if (name == "indices" && HoldsAnyOf(op, {"pool"})) {
    return {Kind::kRamp, call.ElementsOf("self", HoldsAnyOf(op, {"3d"}) ? 3 : 2)};
  }
  if (name == "index" && IsOneOf(op, {"take", "put"})) {
    return {Kind::kBelow, call.ElementsOf("self")};
  }
  if (IsOneOf(name, {"index", "indices"}) && call.Has("dim")) {
    return {Kind::kBelow, call.SizeOf("self", call.ValueOf("dim", 0))};
  }
  // The one value that is safe in any other index.
  if (HoldsAnyOf(name, {"index", "indices", "idx", "offset", "sorter", "target"})) {
    return {Kind::kConstant, 0};
  }
  return {};
}

// Negative values would give NaN, which some kernels take a slow path for.
bool NeedsPositiveFloats(std::string_view op, std::string_view name) {
  if (op.starts_with("_foreach_")) op.remove_prefix(sizeof("_foreach_") - 1);
  return IsOneOf(op, {"log", "log2", "log10", "log1p", "logit", "sqrt", "rsqrt", "pow", "acos",
                      "asin", "atanh", "erfinv", "lgamma", "xlogy", "bernoulli", "multinomial",
                      "poisson", "binary_cross_entropy", "binary_cross_entropy_backward"}) ||
         HoldsAnyOf(name, {"var", "std", "scale", "_sq", "step", "total_weight"});
}

}  // namespace

Contents ContentsFor(const Binding& binding, size_t argument) {
  const c10::FunctionSchema& schema = binding.op.schema();
  const std::string_view op = StemOf(schema.name());
  const std::string& name = schema.arguments()[argument].name();
  if (IsWrappedNumber(binding, argument)) return {Kind::kConstant, 1};
  if (c10::isIntegralType(ToScalarType(binding.inputs[argument]->type), false)) {
    return IntegerContents(op, name, Neighbours(binding));
  }
  // A fused optimizer does nothing once an overflow was found.
  if (name == "found_inf") return {Kind::kConstant, 0};
  return {NeedsPositiveFloats(op, name) ? Kind::kPositive : Kind::kAny};
}

bool IsWrappedNumber(const Binding& binding, size_t argument) {
  const Input& input = *binding.inputs[argument];
  const c10::Argument& declared = binding.op.schema().arguments()[argument];
  if (input.kind != Input::Kind::kTensor || !input.shapes[0].dims.empty() ||
      declared.alias_info() != nullptr) {
    return false;
  }
  if (input.type != ElementType::kFloat64 && input.type != ElementType::kInt64 &&
      input.type != ElementType::kComplex128) {
    return false;
  }
  // `1 - x` has the number first.
  return declared.name() == "other" ||
         (declared.name() == "self" && !Neighbours(binding).DimsOf("other").empty());
}

bool IsReadOnHost(const Binding& binding, size_t argument) {
  const c10::FunctionSchema& schema = binding.op.schema();
  return IsWrappedNumber(binding, argument) ||
         (HoldsAnyOf(schema.name(), {"efficient_attention"}) &&
          schema.arguments()[argument].name().starts_with("philox_"));
}

}  // namespace tracecost::replay
