#include "op_builders.h"

namespace tracecost::cost {
namespace {

constexpr const char* kAddBias = R"(
@triton_heuristics.pointwise(
    triton_meta={'signature': {'in_out_ptr0': '*bf16', 'in_ptr0': '*fp32', 'in_ptr1': '*bf16', 'xnumel': 'i32'}},
    inductor_meta={'kernel_name': 'triton_poi_fused_add_0'},
)
@triton.jit
def triton_poi_fused_add_0(in_out_ptr0, in_ptr0, in_ptr1, xnumel, XBLOCK : tl.constexpr):
    xnumel = 77
    xoffset = tl.program_id(0) * XBLOCK
    xindex = xoffset + tl.arange(0, XBLOCK)[:]
    xmask = xindex < xnumel
    x2 = xindex
    x0 = (xindex % 11)
    x1 = xindex // 11
    tmp0 = tl.load(in_out_ptr0 + (x2), xmask).to(tl.float32)
    tmp1 = tl.load(in_ptr0 + (x0), xmask, eviction_policy='evict_last')
    tmp2 = tl.load(in_ptr1 + (x0 + 33*x1), xmask).to(tl.float32)
    tl.store(in_out_ptr0 + (x2), tmp0 + tmp1 + tmp2, xmask)
)";

constexpr const char* kDynamicLookup = R"(
def triton_red_fused_embedding_sum_0(in_ptr0, in_ptr1, out_ptr0, ks0, xnumel, r0_numel, XBLOCK : tl.constexpr):
    xindex = xoffset + tl.arange(0, XBLOCK)[:, None]
    x0 = xindex
    tmp0 = tl.load(in_ptr0 + (x0), xmask)
    for r0_offset in range(0, r0_numel, R0_BLOCK):
        r0_index = r0_offset + r0_base
        r0_1 = r0_index
        tmp1 = tl.load(in_ptr1 + (r0_1 + ks0*tmp0), r0_mask & xmask)
    tl.store(out_ptr0 + (x0), tmp3, xmask)
)";

constexpr const char* kMatmul = R"(
@triton_heuristics.template(inductor_meta={})
@triton.jit
def triton_tem_fused_mm_0(arg_A, arg_B, out_ptr0):
    ALLOW_TF32 : tl.constexpr = True
    A = arg_A
    B = arg_B
    M = 7
    N = 13
    K = 11
    a = tl.load(A + (xindex))
    acc += tl.dot(a, b, allow_tf32=ALLOW_TF32)
    tl.store(out_ptr0 + (tl.broadcast_to(xindex, acc.shape)), acc, mask)
)";

Op Kernel(std::string name, std::vector<Argument> inputs, TritonKernel facts) {
  return {.name = std::move(name), .inputs = std::move(inputs), .triton = std::move(facts)};
}

const std::vector<Argument> kBiasInputs = {Bf16({7, 11}), Fp32({11}), Bf16({7, 33}), Number(77)};

}  // namespace

TEST_CASE("without source, each of a Triton kernel's buffers counts once") {
  const Work work = Counted("triton_poi_fused_add_0", kBiasInputs);
  CHECK(work.category == Category::kTriton);
  CHECK(work.bytes == 2 * 77 + 4 * 11 + 2 * 7 * 33);
  CHECK_FALSE(work.flops);
  CHECK_FALSE(work.inferred.empty());
  CHECK(Counted("triton_poi_fused_embedding_0", {Bf16({5000, 11}), Bf16({77}), Number(77)}).bytes ==
        2 * 2 * 77);
}

TEST_CASE("the source tells what is read, written or both, and how much of it") {
  constexpr double kBytes = 2 * 2 * 77 + 4 * 11 + 2 * 77;
  const Work work = Counted(Kernel("triton_poi_fused_add_0", kBiasInputs, {kAddBias}));
  CHECK(work.bytes == kBytes);
  CHECK(std::get<StreamShape>(work.shape).written_bytes == 2 * 77);
  CHECK(work.inferred.empty());
  CHECK(Counted(Kernel("triton_poi_fused_add_0", {}, {kAddBias})).bytes == kBytes);
}

TEST_CASE("dynamic sizes come from each call") {
  for (const int64_t rows : {7, 19}) {
    const Work work = Counted(
        Kernel("triton_red_fused_embedding_sum_0",
               {Long({rows}), Bf16({5000, 11}), Fp32({rows}), Number(11), Number(rows), Number(11)},
               {kDynamicLookup, 12345}));
    CHECK(work.bytes == rows * (8 + 2 * 11 + 4));
    CHECK(std::get<StreamShape>(work.shape).row_length == 11);
  }
  CHECK_FALSE(CountWork(Kernel("triton_red_fused_embedding_sum_0", {}, {kDynamicLookup})));
}

TEST_CASE("an address that is stepped without a loop index reaches the whole buffer") {
  const char* source = R"(def triton_(in_ptr0, out_ptr0, xnumel):
    xnumel = 11
    xindex = tl.arange(0, XBLOCK)
    rows = tl.arange(0, 4)
    tmp0 = tl.load(in_ptr0 + (xindex + 11*(offset + rows)), None)
    tl.store(out_ptr0 + (xindex), tmp0, None)
)";
  CHECK(Counted(Kernel("triton_", {Bf16({7, 11}), Bf16({11})}, {source})).bytes == 2 * (77 + 11));
}

TEST_CASE("inductor's own counts come first") {
  const Work work = Counted(Kernel("triton_poi_fused_add_0", kBiasInputs, {"", 500, 154}));
  CHECK(work.bytes == 500);
  CHECK(work.flops == 154);
}

TEST_CASE("a matmul template is a GEMM") {
  const std::vector<Argument> inputs = {Fp32({7, 11}), Fp32({11, 13}), Fp32({7, 13})};
  for (const char* source : {kMatmul, ""}) {
    const Work work = Counted(Kernel("triton_tem_fused_mm_0", inputs, {source}));
    CHECK(work.category == Category::kGemm);
    CHECK(work.flops == 2 * 7 * 11 * 13);
    CHECK(work.bytes == 4 * (7 * 11 + 11 * 13 + 7 * 13));
    CHECK(work.dtype == (*source != '\0' ? DType::kTFloat32 : DType::kFloat32));
  }
}

TEST_CASE("a source cut off anywhere gives work or a reason") {
  const std::string source = kAddBias;
  for (size_t length = 0; length < source.size(); ++length) {
    const auto work = CountWork(Kernel("triton_", kBiasInputs, {source.substr(0, length)}));
    CHECK((work ? work->bytes <= 2 * 2 * 77 + 4 * 11 + 2 * 7 * 33 : !work.reason.empty()));
  }
}

}  // namespace tracecost::cost
