// Walks JSON that the reader has already checked, and hands out each value's exact text, which is
// what editing in place needs. On text that is not JSON it stays in bounds, and ends.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace tracecost::trace {

class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  // Moves to the next token and returns its first character, or 0 at the end.
  char Peek() {
    at_ = Skip(at_, kSeparator);
    return at_ == end_ ? '\0' : *at_;
  }

  // Steps into the next value if it opens with `bracket`.
  bool Enter(char bracket) { return Peek() == bracket && (++at_, true); }

  // Whether the object or array has another item. If not, steps out of it.
  bool More() {
    const char next = Peek();
    if (next != '}' && next != ']') return next != '\0';
    ++at_;
    return false;
  }

  // The next key or value, whole, with its quotes or brackets.
  std::string_view Take() {
    const char first = Peek();
    const char* start = at_;
    if (first == '"') {
      SkipString();
    } else if (first == '{' || first == '[') {
      SkipContainer();
    } else if (at_ != end_) {
      at_ = Skip(at_ + 1, kPlain);
    }
    return {start, static_cast<size_t>(at_ - start)};
  }

  const char* at() const { return at_; }

 private:
  enum Class : uint8_t { kPlain, kSeparator, kCloser };

  static constexpr std::array<Class, 256> kClasses = [] {
    std::array<Class, 256> classes{};
    for (int c = 0; c <= ' '; ++c) classes[c] = kSeparator;
    classes[','] = classes[':'] = kSeparator;
    classes['}'] = classes[']'] = kCloser;
    return classes;
  }();

  const char* Skip(const char* at, Class skipped) const {
    while (at != end_ && kClasses[static_cast<unsigned char>(*at)] == skipped) ++at;
    return at;
  }

  // Eight bytes at a time: most of a trace's text is in strings.
  void FindQuoteOrBackslash() {
    constexpr uint64_t kOnes = 0x0101010101010101;
    const auto zero_bytes = [](uint64_t word) { return (word - kOnes) & ~word & (0x80 * kOnes); };
    for (; std::endian::native == std::endian::little && end_ - at_ >= 8; at_ += 8) {
      uint64_t word = 0;
      std::memcpy(&word, at_, sizeof word);
      const uint64_t found = zero_bytes(word ^ ('"' * kOnes)) | zero_bytes(word ^ ('\\' * kOnes));
      if (found != 0) {
        at_ += std::countr_zero(found) / 8;
        return;
      }
    }
    while (at_ != end_ && *at_ != '"' && *at_ != '\\') ++at_;
  }

  void SkipString() {
    for (++at_;; ++at_) {
      FindQuoteOrBackslash();
      if (at_ == end_ || *at_++ == '"' || at_ == end_) return;
    }
  }

  void SkipContainer() {
    for (size_t depth = 0; at_ != end_;) {
      if (*at_ == '"') {
        SkipString();
        continue;
      }
      const int folded = *at_++ | 0x20;  // Turns square brackets into curly ones.
      if (folded == '{') ++depth;
      if (folded == '}' && --depth == 0) return;
    }
  }

  const char* at_;
  const char* end_;
};

// A token without its quotes, if it has any. Escapes stay as written.
inline std::string_view Unquoted(std::string_view token) {
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

// Calls visit(key, value) on each member of `object`, with the key unquoted.
template <typename Visit>
void ForEachMember(std::string_view object, Visit&& visit) {
  JsonCursor cursor(object);
  if (!cursor.Enter('{')) return;
  while (cursor.More()) {
    const std::string_view key = Unquoted(cursor.Take());
    visit(key, cursor.Take());
  }
}

// The text of the first value under `key`; empty if there is none.
std::string_view FindMember(std::string_view object, std::string_view key);

// What a string token says, with its escapes resolved. Any other token is returned as written.
std::string DecodeString(std::string_view token);

// Reads a whole number, quoted or not.
std::optional<int64_t> ParseInteger(std::string_view token);

}  // namespace tracecost::trace
