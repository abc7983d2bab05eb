#include <algorithm>
#include <array>
#include <cstring>

#include "io/decoders.h"
#include "utf8.h"

namespace tracecost::trace {
namespace {

class Utf16Input : public Input {
 public:
  Utf16Input(std::unique_ptr<Input> bytes, bool big_endian)
      : bytes_(std::move(bytes)), big_endian_(big_endian) {}

  size_t Read(char* buffer, size_t size) override {
    size_t done = 0;
    while (done < size && (used_ < text_.size() || Refill())) {
      const size_t count = std::min(size - done, text_.size() - used_);
      std::memcpy(buffer + done, text_.data() + used_, count);
      used_ += count;
      done += count;
    }
    return done;
  }

  bool cut_off() const override { return bytes_->cut_off(); }

 private:
  bool Refill() {
    text_.clear();
    used_ = 0;
    const size_t count = bytes_->Read(reinterpret_cast<char*>(units_.data()), units_.size());
    for (size_t at = 0; at + 1 < count; at += 2) {
      Take(big_endian_ ? units_[at] << 8 | units_[at + 1] : units_[at + 1] << 8 | units_[at]);
    }
    return count > 1;
  }

  void Take(char32_t unit) {
    const bool is_high = unit >= 0xd800 && unit < 0xdc00;
    const bool is_low = unit >= 0xdc00 && unit < 0xe000;
    if (is_low && high_surrogate_ != 0) {
      AppendUtf8(text_, 0x10000 + ((high_surrogate_ - 0xd800) << 10) + (unit - 0xdc00));
    } else {
      if (is_low || high_surrogate_ != 0) text_ += kReplacementCharacter;
      if (!is_low && !is_high) AppendUtf8(text_, unit);
    }
    high_surrogate_ = is_high ? unit : 0;
  }

  std::unique_ptr<Input> bytes_;
  bool big_endian_;
  std::array<unsigned char, size_t{1} << 16> units_{};
  std::string text_;
  size_t used_ = 0;
  char32_t high_surrogate_ = 0;
};

}  // namespace

std::unique_ptr<Input> DecodeUtf16(std::unique_ptr<Input> bytes, bool big_endian) {
  return std::make_unique<Utf16Input>(std::move(bytes), big_endian);
}

}  // namespace tracecost::trace
