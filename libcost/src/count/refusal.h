// Formulas throw a Refusal where they can't go on; the public functions turn it into a reason.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>

#include "tracecost/cost/work.h"

namespace tracecost::cost {

class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void Refuse(const std::string& reason);
void Require(bool condition, const char* reason);

// These refuse a negative size, and a result past 64 bits.
int64_t Product(std::span<const int64_t> sizes);
int64_t Product(std::initializer_list<int64_t> sizes);
int64_t Sum(int64_t a, int64_t b);

// Refuses kUnknown.
double ElementBytes(DType dtype);

template <typename Formula>
Answer<Work> Answered(const Formula& formula) {
  try {
    return {formula(), {}};
  } catch (const Refusal& refusal) {
    return {std::nullopt, refusal.what()};
  }
}

}  // namespace tracecost::cost
