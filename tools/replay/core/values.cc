#include "tools/replay/core/values.h"

#include <charconv>

namespace tracecost::replay {
namespace {

// Takes a number off the front of `text`.
template <typename Value>
std::optional<Value> Take(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Value value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

std::string_view WithoutSpaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace

std::optional<Number> ParseNumber(std::string_view text) {
  text = WithoutSpaces(text);
  if (text == "True" || text == "False") return Number(text == "True");

  std::string_view rest = text;
  if (const auto whole = Take<int64_t>(rest); whole && rest.empty()) return Number(*whole);

  rest = text;
  const auto real = Take<double>(rest);
  if (!real) return std::nullopt;
  if (rest.empty()) return Number(*real);
  const auto imaginary = Take<double>(rest);
  if (!imaginary || rest != "j") return std::nullopt;
  return Number(std::complex(*real, *imaginary));
}

std::optional<std::vector<Number>> ParseNumbers(std::string_view text) {
  text = WithoutSpaces(text);
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  text = WithoutSpaces(text.substr(1, text.size() - 2));
  std::vector<Number> numbers;
  while (!text.empty()) {
    const size_t comma = text.find(',');
    const auto number = ParseNumber(text.substr(0, comma));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
    text.remove_prefix(comma == std::string_view::npos ? text.size() : comma + 1);
  }
  return numbers;
}

}  // namespace tracecost::replay
