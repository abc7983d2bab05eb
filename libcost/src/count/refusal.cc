#include "count/refusal.h"

namespace tracecost::cost {

void Refuse(const std::string& reason) { throw Refusal(reason); }

void Require(bool condition, const char* reason) {
  if (!condition) Refuse(reason);
}

int64_t Product(std::span<const int64_t> sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) {
    Require(size >= 0, "a size is negative");
    Require(!__builtin_mul_overflow(product, size, &product), "the sizes overflow 64 bits");
  }
  return product;
}

int64_t Product(std::initializer_list<int64_t> sizes) {
  return Product(std::span(sizes.begin(), sizes.size()));
}

int64_t Sum(int64_t a, int64_t b) {
  Require(a >= 0 && b >= 0, "a size is negative");
  int64_t sum = 0;
  Require(!__builtin_add_overflow(a, b, &sum), "the sizes overflow 64 bits");
  return sum;
}

double ElementBytes(DType dtype) {
  Require(dtype != DType::kUnknown, "a tensor's dtype is not known");
  return SizeOf(dtype);
}

}  // namespace tracecost::cost
