#include "tools/replay/aten/op_workload.h"

#include <c10/util/StringUtil.h>

#include "tools/replay/aten/contents.h"
#include "tools/replay/aten/overloads.h"
#include "tools/replay/aten/scalars.h"
#include "tools/replay/core/op_names.h"

namespace tracecost::replay {

struct OpRecipe::State {
  Binding binding;
  Target target;
  int copies;
  torch::jit::Stack plain_values;  // None where a tensor goes.
  std::set<std::string> assumed;
};

namespace {

bool HasTensors(const Input* input) {
  return input != nullptr &&
         (input->kind == Input::Kind::kTensor || input->kind == Input::Kind::kTensorList);
}

bool IsWritten(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

// Run after run of `x *= y` would end in denormals or infinities, so such inputs are restored.
bool NeedsRestoring(const c10::FunctionSchema& schema, size_t at) {
  const c10::Argument& argument = schema.arguments()[at];
  return IsWritten(argument) && !argument.is_out() &&
         !IsOneOf(StemOf(schema.name()), {"copy", "fill", "zero", "normal", "uniform", "random"});
}

void CheckIsPure(const Binding& binding) {
  const c10::FunctionSchema& schema = binding.op.schema();
  if (!IsFactory(schema.name()) && std::ranges::none_of(binding.inputs, HasTensors)) {
    throw Declined("not a pure tensor op: no tensor input is recorded");
  }
  if (schema.returns().empty() && std::ranges::none_of(schema.arguments(), IsWritten)) {
    throw Declined("not a pure tensor op: it has no result");
  }
}

void CheckHasKernel(const c10::OperatorHandle& op, c10::Device device) {
  const auto key = device.is_cpu() ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA;
  if (op.hasComputedKernelForDispatchKey(key)) return;
  throw Declined(device.is_cpu() ? "device-only: PyTorch has no CPU kernel for it"
                                 : "device-only: this PyTorch has no CUDA kernel for it");
}

double InputBytes(const Binding& binding) {
  double bytes = 0;
  for (size_t at = 0; at < binding.inputs.size(); ++at) {
    const Input* input = binding.inputs[at];
    if (!HasTensors(input)) continue;
    const size_t element_bytes = c10::elementSize(ToScalarType(input->type)) *
                                 (NeedsRestoring(binding.op.schema(), at) ? 2 : 1);
    for (const Shape& shape : input->shapes) {
      bytes += static_cast<double>(SpanOf(shape)) * static_cast<double>(element_bytes);
    }
  }
  return bytes;
}

// The tensors of one argument.
class TensorArgument {
 public:
  TensorArgument(const OpRecipe::State& recipe, size_t at)
      : at_(at),
        input_(*recipe.binding.inputs[at]),
        is_number_(IsWrappedNumber(recipe.binding, at)) {
    const c10::Device device = recipe.target.device;
    const bool on_host = input_.place != Input::Place::kDevice || IsReadOnHost(recipe.binding, at);
    const auto options = c10::TensorOptions(ToScalarType(input_.type))
                             .device(on_host ? c10::Device(c10::kCPU) : device);
    for (const Shape& shape : input_.shapes) {
      at::Tensor flat = MakeFlat(SpanOf(shape), options, ContentsFor(recipe.binding, at));
      if (input_.place == Input::Place::kPinnedHost && !device.is_cpu()) flat = flat.pin_memory();
      if (NeedsRestoring(recipe.binding.op.schema(), at)) originals_.push_back(flat.clone());
      flats_.push_back(std::move(flat));
    }
  }

  // Fresh views, since ops like `resize_` and `t_` change the ones that they are given.
  void PutInto(torch::jit::Stack& stack) {
    for (size_t i = 0; i < originals_.size(); ++i) flats_[i].copy_(originals_[i]);
    views_.clear();
    for (size_t i = 0; i < flats_.size(); ++i)
      views_.push_back(ViewOf(flats_[i], input_.shapes[i]));
    if (is_number_) views_[0].unsafeGetTensorImpl()->set_wrapped_number(true);
    stack[at_] = input_.kind == Input::Kind::kTensor ? c10::IValue(views_[0]) : c10::IValue(views_);
  }

 private:
  size_t at_;
  const Input& input_;
  bool is_number_;
  std::vector<at::Tensor> flats_;
  std::vector<at::Tensor> originals_;
  std::vector<at::Tensor> views_;  // Kept, so that the timed call does not destroy them.
};

class OpWorkload : public Workload {
 public:
  explicit OpWorkload(const OpRecipe::State& recipe) : recipe_(recipe), calls_(recipe.copies) {
    for (Call& call : calls_) {
      for (size_t at = 0; at < recipe.binding.inputs.size(); ++at) {
        if (HasTensors(recipe.binding.inputs[at])) call.tensors.emplace_back(recipe, at);
      }
    }
  }

  void Prepare() override {
    for (Call& call : calls_) {
      call.stack = recipe_.plain_values;
      for (TensorArgument& argument : call.tensors) argument.PutInto(call.stack);
    }
  }

  void Run() override {
    for (Call& call : calls_) recipe_.binding.op.callBoxed(call.stack);
  }

  void Release() override {
    for (Call& call : calls_) call.stack.clear();
  }

 private:
  struct Call {
    std::vector<TensorArgument> tensors;
    torch::jit::Stack stack;
  };

  const OpRecipe::State& recipe_;
  std::vector<Call> calls_;
};

}  // namespace

OpRecipe::OpRecipe(const OpCase& op, const Target& target) {
  if (const std::string reason = ReasonToRefuse(op.name); !reason.empty()) throw Declined(reason);
  state_ = std::make_unique<State>(State{Bind(op), target, op.copies});
  const Binding& binding = state_->binding;
  CheckIsPure(binding);
  CheckHasKernel(binding.op, target.device);
  for (size_t at = 0; at < binding.inputs.size(); ++at) {
    state_->plain_values.push_back(HasTensors(binding.inputs[at])
                                       ? c10::IValue()
                                       : PlainValue(binding.op.schema().arguments()[at],
                                                    binding.inputs[at], target.device,
                                                    state_->assumed));
  }
  CheckMemory(InputBytes(binding) * op.copies, target);
}

OpRecipe::~OpRecipe() = default;

std::string OpRecipe::overload() const { return c10::toString(state_->binding.op.operator_name()); }

std::string OpRecipe::assumed() const { return c10::Join(", ", state_->assumed); }

std::unique_ptr<Workload> OpRecipe::MakeWorkload() const {
  return std::make_unique<OpWorkload>(*state_);
}

}  // namespace tracecost::replay
