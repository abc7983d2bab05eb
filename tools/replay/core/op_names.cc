#include "tools/replay/core/op_names.h"

#include <algorithm>

namespace tracecost::replay {
namespace {

constexpr std::string_view kAten = "aten::";

// They touch files, streams, autograd's graph or process-wide state, or are there to abort.
bool HasSideEffects(std::string_view stem) {
  return IsOneOf(stem, {"from_file", "save", "load", "_print", "set", "set_data", "record_stream",
                        "_backward", "backward", "retain_grad", "requires_grad", "manual_seed",
                        "_propagate_xla_data", "_foobar", "_cudnn_init_dropout_state"}) ||
         HoldsAnyOf(stem, {"_assert", "plan_cache"}) || stem.starts_with("_test_");
}

}  // namespace

std::string_view WithoutOverload(std::string_view name) { return name.substr(0, name.find('.')); }

std::string_view StemOf(std::string_view name) {
  name = WithoutOverload(name);
  if (const size_t colons = name.rfind("::"); colons != std::string_view::npos) {
    name.remove_prefix(colons + 2);
  }
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool HoldsAnyOf(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  });
}

std::string ReasonToRefuse(std::string_view name) {
  if (!name.starts_with(kAten)) return "custom op: only PyTorch's own aten ops are run";
  if (HasSideEffects(StemOf(name))) return "not a pure tensor op: it has side effects";
  return {};
}

bool IsFactory(std::string_view name) {
  const std::string_view stem = StemOf(name);
  return stem.ends_with("_window") ||
         IsOneOf(stem,
                 {"arange",        "empty",        "empty_permuted", "empty_strided", "eye",
                  "full",          "linspace",     "logspace",       "normal",        "ones",
                  "rand",          "randint",      "randn",          "randperm",      "range",
                  "scalar_tensor", "tril_indices", "triu_indices",   "zeros",         "fft_fftfreq",
                  "fft_rfftfreq"});
}

}  // namespace tracecost::replay
