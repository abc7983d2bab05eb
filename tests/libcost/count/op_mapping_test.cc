#include <stdexcept>

#include "op_builders.h"

namespace tracecost::cost {
namespace {

const Op kOp = {"my::op", {Bf16({7, 11}), Number(3), Fp32({11, 13}), Numbers({2, 5}), None()}};

Answer<Work> Evaluate(const std::string& flops) {
  OpMapping mapping;
  mapping.AddExpressions("my::op", {.flops = flops});
  return CountWork(kOp, mapping);
}

}  // namespace

TEST_CASE("expressions follow the usual precedence, over the op's inputs") {
  CHECK(Evaluate("2 * numel(0) * dim(2, -1)")->flops == 2 * 7 * 11 * 13);
  CHECK(Evaluate("20 - 4 - 2 * 3 ^ 2 / 6 + -2^2")->flops == 20 - 4 - 3 - 4);
  CHECK(Evaluate("value(1) + value(3, 1) + rank(0) + itemsize(2)")->flops == 3 + 5 + 2 + 4);
  CHECK(Evaluate("max(1, ceil(2.5), min(9, 2)) * if(value(1), 1e3, 0)")->flops == 3000);
  CHECK(Evaluate("bytes(0) + bytes(4)")->flops == 2 * 7 * 11);
  CHECK(Evaluate("1")->bytes == 2 * 7 * 11 + 4 * 11 * 13);
}

TEST_CASE("an expression that doesn't fit a call gives a reason") {
  CHECK(Evaluate("dim(0, 2)").reason == "a tensor has too few dimensions");
  CHECK(Evaluate("numel(9)").reason == "input 9 is not a recorded tensor");
  CHECK(Evaluate("value(0)").reason == "the value of input 0 was not recorded");
  CHECK(Evaluate("1 / (rank(0) - 2)").reason == "the formula divides by zero");
  CHECK(Evaluate("-1").reason == "the count is negative or not a number");
  CHECK(Evaluate("10 ^ 999").reason == "the sizes overflow 64 bits");
}

TEST_CASE("a malformed expression is refused with its column") {
  CHECK_THROWS_WITH(Evaluate("2 * (3"), "flops, column 7: expected `)`");
  CHECK_THROWS_WITH(Evaluate("2 3"), "flops, column 3: expected an operator");
  CHECK_THROWS_WITH(Evaluate("dim(0)"), "flops, column 7: `dim` can't take 1 arguments");
  CHECK_THROWS_AS(Evaluate("size(0)"), std::invalid_argument);
  CHECK_THROWS_AS(Evaluate(std::string(1000, '(')), std::invalid_argument);
}

TEST_CASE("an op may borrow a built-in formula, or replace one") {
  OpMapping mapping;
  mapping.AddLike("my::op", "mm", {0, 2});
  CHECK(Counted(kOp, mapping).flops == 2 * 7 * 11 * 13);
  CHECK(FindOp("my::op.out", mapping)->category == Category::kGemm);
  CHECK_THROWS_AS(mapping.AddLike("my::op", "aten::nothing"), std::invalid_argument);

  mapping.Add("aten::mm", Category::kGemm, [](const Op&) {
    return CountGemm({1, 2, 3, 5}, DType::kFloat8);
  });
  CHECK(Counted({"aten::mm"}, mapping).flops == 2 * 2 * 3 * 5);
}

}  // namespace tracecost::cost
