#include "tracecost/cost/presets.h"

#include <fmt/format.h>

#include <algorithm>

namespace tracecost::cost {
namespace {

using Shapes = std::vector<PresetShape>;

constexpr int64_t kLlamaTokens = 16384;
constexpr int64_t kMoeTokens = 16640;

PresetShape Unnamed(int64_t m, int64_t k, int64_t n) {
  return {fmt::format("{}x{}x{}", m, k, n), m, k, n};
}

Shapes Cubes(bool with_midpoints) {
  Shapes shapes;
  for (int64_t side = 1 << 10; side <= 1 << 14; side *= 2) {
    shapes.push_back(Unnamed(side, side, side));
    const int64_t midpoint = side + side / 2;
    if (with_midpoints) shapes.push_back(Unnamed(midpoint, midpoint, midpoint));
  }
  return shapes;
}

Shapes Sweep() {
  Shapes shapes;
  for (int64_t m = 1 << 8; m <= 1 << 15; m *= 2) {
    for (int64_t k = 1 << 8; k <= 1 << 15; k *= 2) {
      for (int64_t n = 1 << 8; n <= 1 << 15; n *= 2) shapes.push_back(Unnamed(m, k, n));
    }
  }
  return shapes;
}

Shapes Llama(int64_t m) {
  return {{"attn.wqkv", m, 8192, 1280},
          {"attn.w0", m, 1024, 8192},
          {"ffn.w13", m, 8192, 7168},
          {"ffn.w2", m, 3584, 8192}};
}

Shapes Llama4(int64_t m, int64_t hidden, int64_t experts) {
  return {{"moe.w1", m, 5120, hidden, experts}, {"moe.w2", m, hidden, 5120, experts}};
}

Answer<Shapes> Custom(const PresetSizes& sizes) {
  if (!sizes.m || !sizes.k || !sizes.n) return {.reason = "the custom preset needs M, K and N"};
  return {Shapes{{"custom", *sizes.m, *sizes.k, *sizes.n, sizes.experts.value_or(1)}}};
}

}  // namespace

GemmShape PresetShape::ToGemm() const {
  const int64_t busy = std::clamp<int64_t>(m, 1, std::max<int64_t>(experts, 1));
  return {.batch = busy, .m = m / busy + (m % busy > 0 ? 1 : 0), .n = n, .k = k};
}

std::vector<std::string> GemmPresetNames() {
  return {"llama", "pow2", "pow2_extended", "sweep", "custom"};
}

std::vector<std::string> MoePresetNames() {
  return {"llama4_17bx16e", "llama4_17bx128e", "custom"};
}

Answer<Shapes> PresetShapes(std::string_view name, const PresetSizes& sizes) {
  for (const auto& size : {sizes.m, sizes.k, sizes.n, sizes.experts}) {
    if (size && *size <= 0) return {.reason = "a preset's sizes must be positive"};
  }
  if (name == "custom") return Custom(sizes);

  Shapes shapes;
  const int64_t moe_tokens = sizes.m.value_or(kMoeTokens);
  if (name == "llama") shapes = Llama(sizes.m.value_or(kLlamaTokens));
  if (name == "llama4_17bx16e") shapes = Llama4(moe_tokens, 8192, sizes.experts.value_or(16));
  if (name == "llama4_17bx128e") shapes = Llama4(moe_tokens, 20480, sizes.experts.value_or(128));
  const bool takes_m = !shapes.empty();
  if (name == "pow2" || name == "pow2_extended") shapes = Cubes(name == "pow2_extended");
  if (name == "sweep") shapes = Sweep();

  if (shapes.empty()) return {.reason = fmt::format("there is no preset '{}'", name)};
  if (sizes.k || sizes.n || (sizes.m && !takes_m) ||
      (sizes.experts && !name.starts_with("llama4"))) {
    return {.reason = fmt::format("the {} preset sets those sizes itself; use custom", name)};
  }
  return {shapes};
}

}  // namespace tracecost::cost
