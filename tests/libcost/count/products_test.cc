// GEMM, convolution and attention.
#include "op_builders.h"

namespace tracecost::cost {

TEST_CASE("a product reads its operands and writes its result once") {
  const Work mm = Counted("aten::mm", {Bf16({7, 11}), Bf16({11, 13})});
  CHECK(mm.category == Category::kGemm);
  CHECK(mm.flops == 2 * 7 * 11 * 13);
  CHECK(mm.bytes == 2 * (7 * 11 + 11 * 13 + 7 * 13));
  CHECK(mm.bytes + mm.padding_bytes == 3 * 512);
  CHECK(Counted("aten::mm.out", {Bf16({7, 11}), Bf16({11, 13}), Bf16({7, 13})}).bytes == mm.bytes);
  CHECK(Counted("aten::mv", {Bf16({7, 11}), Bf16({11})}).flops == 2 * 7 * 11);
  CHECK(Counted("aten::dot", {Bf16({11}), Bf16({11})}).flops == 2 * 11);
  CHECK(Counted("aten::linear", {Bf16({3, 7, 11}), Bf16({13, 11}), None()}).flops == 3 * *mm.flops);
  CHECK(Counted("aten::_int_mm", {Of(DType::kInt8, {7, 11}), Of(DType::kInt8, {11, 13})}).bytes ==
        7 * 11 + 11 * 13 + 4 * 7 * 13);
}

TEST_CASE("a bias counts in the bytes, unless beta is zero") {
  const auto addmm = [](double beta) {
    return Counted("aten::addmm",
                   {Bf16({13}), Bf16({7, 11}), Bf16({11, 13}), Number(beta), Number(1)});
  };
  CHECK(addmm(1).flops == 2 * 7 * 11 * 13);
  CHECK(addmm(1).bytes - addmm(0).bytes == 2 * 13);
}

TEST_CASE("an expanded operand is read once") {
  const Work bmm =
      Counted("aten::bmm", {Bf16({5, 7, 11}), Of(DType::kBFloat16, {5, 11, 13}, {0, 13, 1})});
  CHECK(bmm.flops == 2 * 5 * 7 * 11 * 13);
  CHECK(bmm.bytes == 2 * (5 * 7 * 11 + 11 * 13 + 5 * 7 * 13));
}

TEST_CASE("the kernel tells TF32 from fp32") {
  const auto type_with = [](const char* kernel) {
    return Counted({"aten::mm", {Fp32({8, 8}), Fp32({8, 8})}, {kernel}}).dtype;
  };
  CHECK(type_with("ampere_sgemm_128x128_nn") == DType::kFloat32);
  CHECK(type_with("sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_ffma") == DType::kFloat32);
  CHECK(type_with("sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n") == DType::kTFloat32);
  CHECK(type_with("cutlass_80_tensorop_s1688gemm_64x64_32x4_nn_align1") == DType::kTFloat32);
}

TEST_CASE("scaled products write their out_dtype, and fp4 packs two values a byte") {
  const auto scaled = [](DType dtype) {
    return Counted("aten::_scaled_mm", {Of(dtype, {7, 16}), Of(dtype, {16, 13}), Fp32({}), Fp32({}),
                                        None(), None(), Number(6), Number(0)});
  };
  CHECK(scaled(DType::kFloat8).bytes == 7 * 16 + 16 * 13 + 2 * 4 + 4 * 7 * 13);
  CHECK(scaled(DType::kFloat4x2).flops == 2 * 7 * 32 * 13);
  const Work mx =
      Counted("torchao::mx_fp4_bf16", {Of(DType::kUInt8, {7, 16}), Of(DType::kUInt8, {16, 13}),
                                       Of(DType::kFloat8, {7}), Of(DType::kFloat8, {13})});
  CHECK(mx.dtype == DType::kFloat4x2);
  CHECK(mx.flops == 2 * 7 * 32 * 13);
}

TEST_CASE("a grouped product counts each row once, as a bound") {
  const Argument offsets = Of(DType::kInt32, {4});
  const Work rows = Counted("aten::_grouped_mm", {Bf16({40, 11}), Bf16({4, 11, 13}), offsets});
  CHECK(rows.flops == 2 * 40 * 11 * 13);
  CHECK(rows.bytes == 2 * (40 * 11 + 4 * 11 * 13 + 40 * 13) + 4 * 4);
  CHECK(rows.upper_bound);
  CHECK(std::get<GemmShape>(rows.shape).m == 10);
  const Work depth = Counted("aten::_grouped_mm", {Bf16({7, 40}), Bf16({40, 13}), offsets});
  CHECK(depth.flops == 2 * 7 * 40 * 13);
  CHECK(depth.bytes == 2 * (7 * 40 + 40 * 13 + 4 * 7 * 13) + 4 * 4);
  CHECK_FALSE(Counted("aten::_grouped_mm", {Bf16({4, 7, 11}), Bf16({4, 11, 13})}).upper_bound);
}

TEST_CASE("every spelling of a convolution gives the same work") {
  const Argument input = Bf16({2, 6, 17, 19});
  const Argument weight = Bf16({10, 3, 3, 5});
  const Argument stride = Numbers({2, 3});
  const Argument padding = Numbers({1, 0});
  const Argument ones = Numbers({1, 1});
  const double flops = 2 * (2 * 10 * 9 * 5) * (3 * 3 * 5);
  const Work plain = Counted("aten::convolution", {input, weight, None(), stride, padding, ones,
                                                   Number(0), Numbers({0, 0}), Number(2)});
  CHECK(plain.flops == flops);
  CHECK(plain.bytes == 2 * (2 * 6 * 17 * 19 + 10 * 3 * 3 * 5 + 2 * 10 * 9 * 5));
  CHECK(Counted("aten::cudnn_convolution", {input, weight, padding, stride, ones}).flops == flops);
  CHECK(Counted("aten::miopen_convolution", {input, weight, None(), padding, stride, ones}).flops ==
        flops);

  Op old = {"aten::cudnn_convolution", {input, weight, Numbers({}), Numbers({}), Numbers({})}};
  CHECK(CountWork(old).reason == "the stride was not recorded");
  old.output_dims = {2, 10, 9, 5};
  CHECK(Counted(old).flops == flops);

  const auto backward = [&](std::vector<double> mask) {
    return Counted("aten::convolution_backward",
                   {Bf16({2, 10, 9, 5}), input, weight, None(), stride, padding, ones, Number(0),
                    Numbers({0, 0}), Number(2), Numbers(std::move(mask))});
  };
  CHECK(backward({1, 1, 0}).flops == 2 * flops);
  CHECK(backward({0, 1, 1}).flops == flops);
  CHECK(backward({0, 0, 1}).bytes == 2 * (2 * 10 * 9 * 5 + 10));
}

TEST_CASE("a transposed convolution spreads each input over its taps") {
  const Work work = Counted("aten::convolution",
                            {Bf16({2, 6, 7}), Bf16({6, 5, 3}), None(), Numbers({2}), Numbers({1}),
                             Numbers({1}), Number(1), Numbers({1}), Number(2)});
  CHECK(work.flops == 2 * (2 * 6 * 7) * (5 * 3));
  CHECK(work.bytes == 2 * (2 * 6 * 7 + 6 * 5 * 3 + 2 * 10 * 14));
}

TEST_CASE("attention with grouped heads, unequal lengths and unequal head sizes") {
  const Work work = Counted("aten::_scaled_dot_product_efficient_attention",
                            {Bf16({3, 8, 5, 16}), Bf16({3, 2, 7, 16}), Bf16({3, 2, 7, 24})});
  CHECK(work.flops == 2 * 3 * 8 * 5 * 7 * (16 + 24));
  CHECK(work.bytes == 2 * (3 * 8 * 5 * (16 + 24) + 3 * 2 * 7 * (16 + 24)));
}

TEST_CASE("a causal mask halves the square, at the corner that the op aligns it to") {
  const auto sdpa = [](int64_t keys) {
    const Argument kv = Bf16({1, 2, keys, 16});
    return *Counted("aten::_scaled_dot_product_flash_attention",
                    {Bf16({1, 2, 10, 16}), kv, kv, Number(0), Number(1)})
                .flops;
  };
  const auto flash = [](int64_t keys, double window) {
    const Argument kv = Bf16({1, keys, 2, 16});
    return *Counted("flash_attn::_flash_attn_forward",
                    {Bf16({1, 10, 2, 16}), kv, kv, Number(0), Number(1), Number(1), Number(window)})
                .flops;
  };
  constexpr double kPerScore = 4 * 2 * 16;
  CHECK(sdpa(10) == kPerScore * 10 * 10 / 2.0);
  CHECK(sdpa(30) == sdpa(10));
  CHECK(flash(10, -1) == sdpa(10));
  CHECK(flash(30, -1) == kPerScore * (10 * 30 - 10 * 10 / 2.0));
  CHECK(flash(10, 3) == kPerScore * (10 * 4 - 4 * 4 / 2.0));
}

TEST_CASE("attention's backward is five products") {
  const Argument x = Bf16({3, 2, 5, 16});
  CHECK(Counted("aten::_scaled_dot_product_cudnn_attention_backward", {x, x, x, x}).flops ==
        5 * 2 * 3 * 2 * 5 * 5 * 16);
}

TEST_CASE("a packed batch is a bound, and a paged cache is unknown") {
  const Argument x = Bf16({100, 2, 16});
  const Argument offsets = Of(DType::kInt32, {5});
  const Work work =
      Counted("aten::_flash_attention_forward",
              {x, x, x, offsets, offsets, Number(40), Number(40), Number(0), Number(0)});
  CHECK(*work.flops == doctest::Approx(4 * 100 * 40 * 2 * 16));
  CHECK(work.upper_bound);
  CHECK(ReasonOf("vllm::unified_attention_with_output", {x, x, x, x}) ==
        "the lengths in a paged cache are not recorded");
}

}  // namespace tracecost::cost
