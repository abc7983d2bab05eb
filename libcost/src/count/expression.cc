#include "count/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "count/refusal.h"

namespace tracecost::cost {
namespace {

// Also bounds how deep evaluation recurses.
constexpr size_t kMaxLength = 2000;
constexpr int kMaxDepth = 64;

using Arguments = std::span<const double>;

int64_t WholeNumber(double value) {
  Require(value == std::floor(value) && std::abs(value) < 0x1p31, "an index is not a whole number");
  return static_cast<int64_t>(value);
}

size_t Position(double value) {
  Require(value >= 0, "an input's position is negative");
  return WholeNumber(value);
}

template <typename Measure>
double SumOver(const Inputs& in, double position, const Measure& measure) {
  double sum = 0;
  for (const Tensor& tensor : in.tensors(Position(position))) sum += measure(tensor);
  return sum;
}

double Value(const Inputs& in, Arguments at) {
  const size_t position = Position(at[0]);
  const size_t entry = at.size() > 1 ? Position(at[1]) : 0;
  if (position >= in.size() || entry >= in.op().inputs[position].values.size()) {
    Refuse(fmt::format("the value of input {} was not recorded", position));
  }
  return in.op().inputs[position].values[entry];
}

double BytesOfInputs(const Inputs& in, Arguments at) {
  if (at.empty()) return InputBytes(in);
  const size_t position = Position(at[0]);
  const bool is_none = position < in.size() && in.kind(position) == Argument::Kind::kNone;
  return is_none ? 0 : SumOver(in, at[0], StoredBytes);
}

struct Function {
  std::string_view name;
  size_t fewest;
  size_t most;
  double (*apply)(const Inputs&, Arguments);
};

constexpr Function kFunctions[] = {
    {"dim", 2, 2,
     [](const Inputs& in, Arguments at) -> double {
       return Dim(in.tensor(Position(at[0])), WholeNumber(at[1]));
     }},
    {"numel", 1, 1, [](const Inputs& in, Arguments at) { return SumOver(in, at[0], Elements); }},
    {"rank", 1, 1,
     [](const Inputs& in, Arguments at) -> double {
       return in.tensor(Position(at[0])).dims.size();
     }},
    {"itemsize", 1, 1,
     [](const Inputs& in, Arguments at) {
       return ElementBytes(in.tensors(Position(at[0])).front().dtype);
     }},
    {"bytes", 0, 1, BytesOfInputs},
    {"value", 1, 2, Value},
    {"min", 2, 16, [](const Inputs&, Arguments all) { return std::ranges::min(all); }},
    {"max", 2, 16, [](const Inputs&, Arguments all) { return std::ranges::max(all); }},
    {"ceil", 1, 1, [](const Inputs&, Arguments x) { return std::ceil(x[0]); }},
    {"floor", 1, 1, [](const Inputs&, Arguments x) { return std::floor(x[0]); }},
    {"log2", 1, 1, [](const Inputs&, Arguments x) { return std::log2(x[0]); }},
    {"if", 3, 3, [](const Inputs&, Arguments x) { return x[0] != 0 ? x[1] : x[2]; }},
};

Expression Combine(char sign, Expression left, Expression right) {
  return [sign, left = std::move(left), right = std::move(right)](const Inputs& in) {
    const double a = left(in);
    const double b = right(in);
    if (sign == '+') return a + b;
    if (sign == '-') return a - b;
    if (sign == '*') return a * b;
    if (sign == '^') return std::pow(a, b);
    Require(b != 0, "the formula divides by zero");
    return a / b;
  };
}

Expression Constant(double value) {
  return [value](const Inputs&) { return value; };
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Expression ParseAll() {
    if (text_.size() > kMaxLength) Fail(fmt::format("longer than {} characters", kMaxLength));
    Expression whole = ParseSum();
    if (Peek() != '\0' || at_ < text_.size()) Fail("expected an operator");
    return whole;
  }

 private:
  [[noreturn]] void Fail(const std::string& cause) const {
    throw std::invalid_argument(fmt::format("column {}: {}", at_ + 1, cause));
  }

  char Peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool Accept(char c) {
    if (Peek() != c) return false;
    ++at_;
    return true;
  }

  Expression ParseSum() {
    Expression sum = ParseProduct();
    for (char sign = Peek(); Accept('+') || Accept('-'); sign = Peek()) {
      sum = Combine(sign, std::move(sum), ParseProduct());
    }
    return sum;
  }

  Expression ParseProduct() {
    Expression product = ParseFactor();
    for (char sign = Peek(); Accept('*') || Accept('/'); sign = Peek()) {
      product = Combine(sign, std::move(product), ParseFactor());
    }
    return product;
  }

  Expression ParseFactor() {
    if (++depth_ > kMaxDepth) Fail("nested too deeply");
    Expression factor = Accept('-') ? Combine('-', Constant(0), ParseFactor()) : ParseAtom();
    if (Accept('^')) factor = Combine('^', std::move(factor), ParseFactor());
    --depth_;
    return factor;
  }

  Expression ParseAtom() {
    if (Accept('(')) {
      Expression inner = ParseSum();
      if (!Accept(')')) Fail("expected `)`");
      return inner;
    }
    if (std::isalpha(static_cast<unsigned char>(Peek())) != 0) return ParseCall();
    double value = 0;
    const auto result = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (result.ec != std::errc()) Fail("expected a number, a function or `(`");
    at_ = result.ptr - text_.data();
    return Constant(value);
  }

  const Function& ParseFunctionName() {
    size_t end = at_;
    while (end < text_.size() && std::isalnum(static_cast<unsigned char>(text_[end])) != 0) ++end;
    const std::string_view name = text_.substr(at_, end - at_);
    const auto* function = std::ranges::find(kFunctions, name, &Function::name);
    if (function == std::end(kFunctions)) {
      std::string known;
      for (const Function& other : kFunctions) known += fmt::format(" {}", other.name);
      Fail(fmt::format("unknown function `{}`; there are:{}", name, known));
    }
    at_ = end;
    return *function;
  }

  Expression ParseCall() {
    const Function& function = ParseFunctionName();
    if (!Accept('(')) Fail("expected `(`");
    std::vector<Expression> arguments;
    while (!Accept(')')) {
      if (!arguments.empty() && !Accept(',')) Fail("expected `,` or `)`");
      arguments.push_back(ParseSum());
    }
    if (arguments.size() < function.fewest || arguments.size() > function.most) {
      Fail(fmt::format("`{}` can't take {} arguments", function.name, arguments.size()));
    }
    return [apply = function.apply, arguments = std::move(arguments)](const Inputs& in) {
      std::vector<double> values;
      values.reserve(arguments.size());
      for (const Expression& argument : arguments) values.push_back(argument(in));
      return apply(in, values);
    };
  }

  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Expression ParseExpression(std::string_view text) { return Parser(text).ParseAll(); }

double InputBytes(const Inputs& in) {
  Require(in.size() > 0, "its inputs were not recorded");
  double bytes = 0;
  for (size_t index = 0; index < in.size(); ++index) {
    if (!in.op().inputs[index].tensors.empty()) bytes += SumOver(in, index, StoredBytes);
  }
  return bytes;
}

}  // namespace tracecost::cost
