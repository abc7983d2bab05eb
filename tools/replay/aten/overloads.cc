#include "tools/replay/aten/overloads.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "tools/replay/core/op_names.h"
#include "tools/replay/core/values.h"

namespace tracecost::replay {
namespace {

using c10::TypeKind;

// How far an input is from what an argument takes. The overload with the lowest sum wins.
using Misfit = std::optional<int>;
constexpr int kExact = 0;
constexpr int kConverted = 2;
constexpr int kMissing = 4;
constexpr int kOutVariant = 1;  // `max(a, b)` is the pairwise one, not `max(a, out=b)`.

const std::set<std::string>& OverloadsOf(std::string_view name) {
  static const auto overloads = [] {
    std::map<std::string, std::set<std::string>, std::less<>> all;
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    for (const c10::OperatorName& op : dispatcher.getAllOpNames()) {
      if (dispatcher.findSchema(op)) all[op.name].insert(op.overload_name);
    }
    return all;
  }();
  const auto found = overloads.find(name);
  if (found == overloads.end()) throw Declined("unknown op: this PyTorch's dispatcher lacks it");
  return found->second;
}

Misfit NumberMisfit(TypeKind kind, const std::optional<Number>& number) {
  if (kind == TypeKind::NumberType) return kExact;
  if (kind != TypeKind::BoolType && kind != TypeKind::IntType && kind != TypeKind::FloatType) {
    return std::nullopt;
  }
  if (!number) return kExact;
  if (std::holds_alternative<bool>(*number)) {
    return kind == TypeKind::BoolType ? Misfit(kExact) : std::nullopt;
  }
  if (std::holds_alternative<int64_t>(*number)) {
    return kind == TypeKind::IntType ? kExact : kConverted;
  }
  const bool is_real = std::holds_alternative<double>(*number);
  return is_real && kind == TypeKind::FloatType ? Misfit(kExact) : std::nullopt;
}

// The profiler records nothing of None, an undefined tensor, a string, a device or a long list.
Misfit BlankMisfit(const c10::Argument& argument) {
  if (argument.is_out()) return std::nullopt;
  const TypeKind kind = argument.type()->kind();
  if (kind == TypeKind::OptionalType || kind == TypeKind::DeviceObjType) return kExact;
  if (kind == TypeKind::StringType && argument.default_value()) return kExact;
  if (kind == TypeKind::TensorType || kind == TypeKind::StringType || kind == TypeKind::ListType) {
    return kMissing;
  }
  return std::nullopt;
}

Misfit MisfitOf(const c10::Argument& argument, const Input* input) {
  if (input == nullptr) return argument.default_value() ? Misfit(kMissing) : std::nullopt;
  const c10::TypePtr type = WithoutOptional(argument.type());
  const bool is_list = type->kind() == TypeKind::ListType;
  const TypeKind item = is_list ? type->containedType(0)->kind() : type->kind();
  switch (input->kind) {
    case Input::Kind::kNone:
      return BlankMisfit(argument);
    case Input::Kind::kTensor:
      return !is_list && item == TypeKind::TensorType ? Misfit(kExact) : std::nullopt;
    case Input::Kind::kTensorList:
      return is_list && item == TypeKind::TensorType ? Misfit(kExact) : std::nullopt;
    case Input::Kind::kScalar:
      return is_list ? std::nullopt : NumberMisfit(item, ParseNumber(input->value));
    case Input::Kind::kScalarList: {
      if (!is_list) return std::nullopt;
      const auto numbers = ParseNumbers(input->value);
      // An empty list has no type to record, and old traces record none for any list.
      if (!numbers || numbers->empty())
        return NumberMisfit(item, std::nullopt).value_or(kConverted);
      return NumberMisfit(item, numbers->front());
    }
  }
  return std::nullopt;
}

// Releases add arguments at the end, but before the `out` ones. Those that a newer release than
// ours recorded can be left out if they were blank.
std::optional<std::vector<const Input*>> Align(const c10::FunctionSchema& schema,
                                               const std::vector<Input>& recorded) {
  const auto& arguments = schema.arguments();
  const auto outputs =
      static_cast<size_t>(std::ranges::count_if(arguments, &c10::Argument::is_out));
  if (recorded.size() < outputs) return std::nullopt;
  std::vector<const Input*> inputs(arguments.size());
  for (size_t at = 0; at < recorded.size() - outputs; ++at) {
    if (at < arguments.size() - outputs) {
      inputs[at] = &recorded[at];
    } else if (recorded[at].kind != Input::Kind::kNone) {
      return std::nullopt;
    }
  }
  for (size_t back = 1; back <= outputs; ++back) {
    inputs[inputs.size() - back] = &recorded[recorded.size() - back];
  }
  return inputs;
}

Misfit MisfitOf(const Binding& binding, size_t recorded) {
  const auto& arguments = binding.op.schema().arguments();
  int total = recorded > arguments.size() ? 2 * kMissing : kExact;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Misfit misfit = MisfitOf(arguments[at], binding.inputs[at]);
    if (!misfit) return std::nullopt;
    total += *misfit + (arguments[at].is_out() ? kOutVariant : kExact);
  }
  return total;
}

}  // namespace

const Input* Binding::Named(std::string_view argument) const {
  const auto& arguments = op.schema().arguments();
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].name() != argument) continue;
    return inputs[at] != nullptr && inputs[at]->kind != Input::Kind::kNone ? inputs[at] : nullptr;
  }
  return nullptr;
}

Binding Bind(const OpCase& op) {
  const std::string name(WithoutOverload(op.name));
  const std::string wanted = op.name.substr(std::min(name.size() + 1, op.name.size()));
  std::optional<Binding> best;
  int least = 0;
  for (const std::string& overload : OverloadsOf(name)) {
    if (!wanted.empty() && overload != (wanted == "default" ? "" : wanted)) continue;
    const c10::OperatorHandle handle =
        c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), overload.c_str());
    const auto inputs = Align(handle.schema(), op.inputs);
    if (!inputs) continue;
    const Binding binding{handle, *inputs};
    if (const Misfit misfit = MisfitOf(binding, op.inputs.size());
        misfit && (!best || *misfit < least)) {
      best = binding;
      least = *misfit;
    }
  }
  if (!best) throw Declined("no overload: none in this PyTorch takes the recorded inputs");
  return *best;
}

c10::TypePtr WithoutOptional(const c10::TypePtr& type) {
  return type->kind() == TypeKind::OptionalType ? type->containedType(0) : type;
}

}  // namespace tracecost::replay
