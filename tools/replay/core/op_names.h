// Which ops may run, going by their names. A trace is untrusted input.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tracecost::replay {

// A job that is declined rather than broken. The message is its row's reason.
class Declined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `aten::mm.out` gives `aten::mm`.
std::string_view WithoutOverload(std::string_view name);
// `aten::add_.Tensor` gives `add`: no namespace, overload or in-place mark.
std::string_view StemOf(std::string_view name);

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words);
bool HoldsAnyOf(std::string_view text, std::initializer_list<std::string_view> parts);

// Why the op must not run; empty if it may.
std::string ReasonToRefuse(std::string_view name);

// Ops that make a tensor from numbers alone. Any other must take a tensor in order to run.
bool IsFactory(std::string_view name);

}  // namespace tracecost::replay
