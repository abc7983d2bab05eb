#include "price/fabric.h"
#include "price/physical_model.h"

namespace tracecost::cost {
namespace {

struct FamilyRow {
  std::string_view name;
  const PhysicalModel* model;
  std::optional<Family> sibling;
};

// In the order of Family.
constexpr std::array<FamilyRow, kFamilyCount> kFamilies = {{
    {"gemm", &kGemmModel},
    {"gemm_fp8", &kGemmModel, Family::kGemm},
    {"gemm_tf32", &kGemmModel, Family::kGemm},
    {"gemm_fp32", &kGemmModel, Family::kGemm},
    {"quant_linear", &kGemmModel, Family::kGemm},
    {"block_scaled_mm", &kGemmModel, Family::kGemm},
    {"conv", &kGemmModel, Family::kGemm},
    {"conv_backward", &kGemmModel, Family::kConv},
    {"attention", &kAttentionModel},
    {"attention_decode", &kAttentionModel, Family::kAttention},
    {"attention_backward", &kAttentionModel, Family::kAttention},
    {"elementwise", &kStreamModel},
    {"reduction", &kStreamModel, Family::kElementwise},
    {"rowwise", &kStreamModel, Family::kElementwise},
    {"gather", &kStreamModel, Family::kElementwise},
    {"transfer", &kTransferModel},
    {"collective", &kCollectiveModel},
    {"collective_across_nodes", &kCollectiveModel, Family::kCollective},
}};

const FamilyRow& RowOf(Family family) { return kFamilies.at(static_cast<size_t>(family)); }

struct FamilyPicker {
  const Problem& problem;

  std::optional<Family> operator()(std::monostate) const { return std::nullopt; }

  std::optional<Family> operator()(const GemmShape&) const {
    if (problem.options.variant == Variant::kQuantizeInput) return Family::kQuantLinear;
    if (problem.options.variant == Variant::kBlockScales) return Family::kBlockScaledGemm;
    const DType dtype = problem.work.dtype;
    if (SizeOf(dtype) <= 2) return SizeOf(dtype) == 2 ? Family::kGemm : Family::kGemmFp8;
    const bool on_tensor_cores =
        dtype == DType::kTFloat32 && problem.device.peak_flops_per_second.contains(dtype);
    return on_tensor_cores ? Family::kGemmTf32 : Family::kGemmFp32;
  }

  std::optional<Family> operator()(const ConvShape& shape) const {
    return shape.backward ? Family::kConvBackward : Family::kConv;
  }

  std::optional<Family> operator()(const AttentionShape& shape) const {
    if (shape.backward) return Family::kAttentionBackward;
    return shape.seq_q == 1 && shape.seq_kv > 1 ? Family::kAttentionDecode : Family::kAttention;
  }

  std::optional<Family> operator()(const CollectiveShape& shape) const {
    if (shape.ranks == 1) return std::nullopt;
    return FabricOf(problem).nodes > 1 ? Family::kCollectiveAcrossNodes : Family::kCollective;
  }

  std::optional<Family> operator()(const StreamShape& shape) const {
    if (shape.access == StreamShape::Access::kReduction) return Family::kReduction;
    if (shape.access == StreamShape::Access::kRowwise) return Family::kRowwise;
    return shape.access == StreamShape::Access::kGather ? Family::kGather : Family::kElementwise;
  }

  std::optional<Family> operator()(const TransferShape&) const { return Family::kTransfer; }
};

}  // namespace

std::string_view NameOf(Family family) { return RowOf(family).name; }

std::optional<Family> ParseFamily(std::string_view name) {
  for (const Family family : AllFamilies()) {
    if (NameOf(family) == name) return family;
  }
  return std::nullopt;
}

std::array<Family, kFamilyCount> AllFamilies() {
  std::array<Family, kFamilyCount> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Family>(i);
  return all;
}

std::optional<Family> SiblingOf(Family family) { return RowOf(family).sibling; }

const PhysicalModel& ModelOf(Family family) { return *RowOf(family).model; }

std::span<const Constant> ConstantsOf(Family family) { return ModelOf(family).constants; }

std::span<const std::string_view> FeatureNamesOf(Family family) {
  return ModelOf(family).feature_names;
}

std::optional<Family> FamilyOf(const Problem& problem) {
  return std::visit(FamilyPicker{problem}, problem.work.shape);
}

}  // namespace tracecost::cost
