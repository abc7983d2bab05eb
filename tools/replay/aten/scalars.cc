#include "tools/replay/aten/scalars.h"

#include "tools/replay/aten/tensors.h"
#include "tools/replay/core/op_names.h"
#include "tools/replay/core/values.h"

namespace tracecost::replay {
namespace {

using c10::TypeKind;

c10::Scalar ToScalar(const Number& number) {
  return std::visit(
      []<typename Value>(Value value) -> c10::Scalar {
        if constexpr (std::is_arithmetic_v<Value>) {
          return value;
        } else {
          return c10::complex<double>(value);
        }
      },
      number);
}

c10::IValue Convert(const Number& number, TypeKind kind) {
  const c10::Scalar scalar = ToScalar(number);
  if (kind == TypeKind::BoolType) return scalar.toBool();
  if (kind == TypeKind::IntType) return scalar.toLong();
  if (kind == TypeKind::FloatType) return scalar.toDouble();
  return scalar;
}

// PyTorch looks such codes up in tables, unchecked.
void CheckCode(const c10::Argument& argument, const Number& number) {
  const TypeKind kind = WithoutOptional(argument.real_type())->kind();
  if (kind == TypeKind::ScalarTypeType) {
    ToScalarType(static_cast<ElementType>(ToScalar(number).toInt()));
  }
  if (kind == TypeKind::LayoutType && ToScalar(number).toLong() != 0) {
    throw Declined("data-dependent: its tensors are not dense");
  }
}

std::optional<c10::IValue> RecordedValue(const c10::Argument& argument, const Input& input) {
  const c10::TypePtr type = WithoutOptional(argument.type());
  if (input.kind == Input::Kind::kScalar) {
    const auto number = ParseNumber(input.value);
    if (!number) return std::nullopt;
    CheckCode(argument, *number);
    return Convert(*number, type->kind());
  }
  const auto numbers = ParseNumbers(input.value);
  if (!numbers) return std::nullopt;
  const c10::TypePtr item = type->containedType(0);
  c10::impl::GenericList list(item);
  for (const Number& number : *numbers) list.push_back(Convert(number, item->kind()));
  return list;
}

[[noreturn]] void DeclineAsUnrecorded(const c10::Argument& argument) {
  throw Declined("not recorded: its argument `" + argument.name() + "`");
}

c10::IValue BlankValue(const c10::Argument& argument, std::set<std::string>& assumed) {
  const TypeKind kind = argument.type()->kind();
  if (kind == TypeKind::TensorType) return at::Tensor();
  if (WithoutOptional(argument.type())->kind() == TypeKind::StringType) {
    c10::IValue value = argument.default_value().value_or(c10::IValue());
    if (kind == TypeKind::StringType && !value.isString()) DeclineAsUnrecorded(argument);
    assumed.insert(argument.name() + "=" + (value.isString() ? value.toStringRef() : "None"));
    return value;
  }
  if (kind != TypeKind::OptionalType) DeclineAsUnrecorded(argument);
  return {};
}

// Traces from before PyTorch 2.1 have no values at all.
c10::IValue StandInValue(const c10::Argument& argument, std::set<std::string>& assumed) {
  const TypeKind kind = WithoutOptional(argument.type())->kind();
  const bool has_default = argument.default_value() && !argument.default_value()->isNone();
  // A factor leaves the work as it is; a size, an axis or a switch does not.
  const bool is_factor = kind == TypeKind::NumberType || argument.name() == "eps";
  if (!has_default && !is_factor) DeclineAsUnrecorded(argument);
  assumed.insert(argument.name() + (has_default ? " at its default" : "=1"));
  return has_default ? *argument.default_value() : Convert(int64_t{1}, kind);
}

}  // namespace

c10::IValue PlainValue(const c10::Argument& argument, const Input* input, c10::Device device,
                       std::set<std::string>& assumed) {
  if (WithoutOptional(argument.type())->kind() == TypeKind::DeviceObjType) return device;
  if (argument.name() == "pin_memory") return false;
  if (input == nullptr) return *argument.default_value();
  if (input->kind == Input::Kind::kNone) return BlankValue(argument, assumed);
  if (auto value = RecordedValue(argument, *input)) return *std::move(value);
  return StandInValue(argument, assumed);
}

}  // namespace tracecost::replay
