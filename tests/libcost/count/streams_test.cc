// The ops that memory bounds, and collectives.
#include "op_builders.h"

namespace tracecost::cost {

TEST_CASE("pointwise ops broadcast and promote") {
  CHECK(Counted("aten::add", {Bf16({7, 1}), Fp32({11}), Number(1)}).bytes ==
        2 * 7 + 4 * 11 + 4 * 7 * 11);
  CHECK(Counted("aten::add_", {Bf16({7}), Fp32({7}), Number(1)}).bytes == (2 + 4 + 2) * 7);
  CHECK(Counted("aten::mul", {Bf16({7}), Of(DType::kFloat16, {7})}).bytes == (2 + 2 + 4) * 7);
  CHECK(Counted("aten::gt", {Fp32({7}), Number(0)}).bytes == (4 + 1) * 7);
  CHECK(Counted("aten::div", {Long({7}), Long({7})}).bytes == (8 + 8 + 4) * 7);
  CHECK(Counted("aten::where", {Of(DType::kBool, {7}), Bf16({7}), Bf16({7})}).bytes == 7 * 7);
  CHECK(Counted("aten::neg", {Of(DType::kFloat32, {7, 11}, {0, 1})}).bytes == 4 * (11 + 7 * 11));
  CHECK(ReasonOf("aten::add", {Bf16({7}), Bf16({11})}) == "the shapes don't broadcast");
}

TEST_CASE("a Python number neither widens the result nor is read") {
  CHECK(Counted("aten::mul", {Bf16({7}), Of(DType::kFloat64, {})}).bytes == (2 + 2) * 7);
  CHECK(Counted("aten::mul", {Long({7}), Of(DType::kFloat64, {})}).bytes == (8 + 4) * 7);
}

TEST_CASE("out is written, not read") {
  CHECK(Counted("aten::add", {Bf16({7}), Bf16({7}), Number(1), Bf16({7})}).bytes == 3 * 2 * 7);
  CHECK(Counted("aten::fill_", {Fp32({7}), Number(1)}).bytes == 4 * 7);
  CHECK(Counted("aten::copy_", {Bf16({7, 11}), Fp32({11}), Number(0)}).bytes ==
        2 * 7 * 11 + 4 * 11);
}

TEST_CASE("views, allocations and empty tensors need no kernel") {
  for (const Work& work :
       {Counted("aten::view", {}), Counted("aten::empty", {Numbers({7})}),
        Counted("aten::dropout", {Bf16({7}), Number(0.5), Number(0)}),
        Counted("_c10d_functional::wait_tensor", {Bf16({7})}),
        Counted("aten::add", {Bf16({0, 7}), Bf16({7})}), Counted("aten::sum", {Bf16({0})}),
        Counted("aten::mm", {Bf16({0, 7}), Bf16({7, 11})})}) {
    CHECK(work.flops == 0);
    CHECK(work.bytes == 0);
    CHECK(std::holds_alternative<std::monostate>(work.shape));
  }
}

TEST_CASE("reductions write what is left of the reduced dimensions") {
  const Argument x = Bf16({5, 7, 11});
  constexpr double kRead = 2 * 5 * 7 * 11;
  const Work sum = Counted("aten::sum", {x, Numbers({0, -1}), Number(0), None()});
  CHECK(sum.bytes == kRead + 2 * 7);
  CHECK(std::get<StreamShape>(sum.shape).row_length == 5 * 11);
  CHECK(Counted("aten::sum", {x, Numbers({1}), Number(0), Number(6)}).bytes == kRead + 4 * 5 * 11);
  CHECK(Counted("aten::sum", {x, Number(6)}).bytes == kRead + 4);
  CHECK(Counted("aten::max", {x}).bytes == kRead + 2);
  CHECK(Counted("aten::max", {x, Number(1), Number(0)}).bytes == kRead + (2 + 8) * 5 * 11);
  CHECK(Counted("aten::max", {x, x}).category == Category::kPointwise);
  CHECK(Counted("aten::_softmax", {x, Number(-1), Number(1)}).bytes == 3 * kRead);
  CHECK(Counted("aten::topk", {x, Number(2), Number(-1)}).bytes == kRead + (2 + 8) * 5 * 7 * 2);
}

TEST_CASE("norms and pools") {
  CHECK(Counted("aten::native_layer_norm", {Bf16({7, 11}), Numbers({11}), Bf16({11}), Bf16({11})})
            .bytes == 2 * (2 * 7 * 11 + 2 * 11) + 2 * 4 * 7);
  const auto pool = [](double ceil_mode) {
    return Counted("aten::max_pool2d_with_indices",
                   {Fp32({2, 3, 8, 10}), Numbers({3, 3}), Numbers({2, 2}), Numbers({0, 0}),
                    Numbers({1, 1}), Number(ceil_mode)})
        .bytes;
  };
  CHECK(pool(0) == 4 * 2 * 3 * 8 * 10 + (4 + 8) * 2 * 3 * 3 * 4);
  CHECK(pool(1) == 4 * 2 * 3 * 8 * 10 + (4 + 8) * 2 * 3 * 4 * 5);
}

TEST_CASE("a lookup reads the rows that it needs, and no more than the table") {
  CHECK(Counted("aten::embedding", {Bf16({1000, 11}), Long({7})}).bytes == 8 * 7 + 2 * 2 * 7 * 11);
  CHECK(Counted("aten::index_select", {Bf16({3, 11}), Number(0), Long({7})}).bytes ==
        8 * 7 + 2 * 3 * 11 + 2 * 7 * 11);
  CHECK(Counted("aten::_embedding_bag", {Fp32({1000, 11}), Long({20}), Long({5})}).bytes ==
        4 * 20 * 11 + 8 * (20 + 5) + 4 * 5 * 11);
  CHECK(Counted("aten::index_add_", {Fp32({1000}), Number(0), Long({7}), Fp32({7})}).bytes ==
        (8 + 3 * 4) * 7);
}

TEST_CASE("a list's dtype comes from the kernel's name, and is marked") {
  const Argument list = Argument::List({{{7}}, {{11}}});
  CHECK(ReasonOf("aten::cat", {list}) == "the dtype of a tensor list was not recorded");
  const Work cat = Counted({"aten::cat", {list}, {"CatArrayBatchedCopy<OpaqueType<2u>, int, 4>"}});
  CHECK(cat.bytes == 2 * 2 * (7 + 11));
  CHECK_FALSE(cat.inferred.empty());
  const std::string kernel = "multi_tensor_apply_kernel<TensorListMetadata<2>, Functor<float, 2>>";
  CHECK(Counted({"aten::_foreach_add_", {list, list, Number(1)}, {kernel}}).bytes == 3 * 4 * 18);
  CHECK(Counted({"aten::_foreach_mul_", {list, Number(2)}, {kernel}}).bytes == 2 * 4 * 18);
  CHECK(Counted({"aten::_fused_adamw_", {list, list, list, list}, {kernel}}).bytes == 7 * 4 * 18);
}

TEST_CASE("collectives are sized as nccl-tests sizes them") {
  const auto shape_of = [](const Op& op) { return std::get<CollectiveShape>(Counted(op).shape); };
  const auto gather = shape_of({"c10d::_allgather_base_", {Bf16({28}), Bf16({7})}});
  CHECK(gather.kind == Collective::kAllGather);
  CHECK(gather.bytes == 2 * 28);
  CHECK(gather.ranks == 4);
  const auto scatter = shape_of(
      {"_c10d_functional::reduce_scatter_tensor", {Bf16({28}), None(), Number(4), None()}});
  CHECK(scatter.bytes == 2 * 28);
  CHECK(scatter.ranks == 4);
  CHECK(shape_of({"c10d_functional::all_reduce", {Bf16({7}), None(), None(), None(), Number(6)}})
            .ranks == 6);

  Op reduce = {"_c10d_functional::all_reduce_", {Bf16({7}), None(), None()}};
  CHECK(CountWork(reduce).reason == "the group size is not known");
  reduce.group_size = 8;
  CHECK(shape_of(reduce).ranks == 8);
  CHECK(CollectiveNamed("ncclDevKernel_ReduceScatter_Sum_bf16_RING_LL(Args)") ==
        Collective::kReduceScatter);
  CHECK_FALSE(CollectiveNamed("ncclDevKernel_Generic(Args)"));
}

}  // namespace tracecost::cost
