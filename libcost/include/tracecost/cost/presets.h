// Named sets of GEMM shapes, as torchao's benchmarks define them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracecost/cost/work.h"

namespace tracecost::cost {

struct PresetShape {
  std::string name;
  int64_t m = 0;  // For a mixture of experts, the tokens of all experts together.
  int64_t k = 0;
  int64_t n = 0;
  int64_t experts = 1;

  // One product for each expert, with the tokens spread evenly.
  GemmShape ToGemm() const;
};

// `custom` needs m, k and n. `llama` and the MoE presets take another m.
struct PresetSizes {
  std::optional<int64_t> m;
  std::optional<int64_t> k;
  std::optional<int64_t> n;
  std::optional<int64_t> experts;
};

std::vector<std::string> GemmPresetNames();  // llama, pow2, pow2_extended, sweep, custom
std::vector<std::string> MoePresetNames();   // llama4_17bx16e, llama4_17bx128e, custom

// Takes a name from either list.
Answer<std::vector<PresetShape>> PresetShapes(std::string_view name, const PresetSizes& sizes = {});

}  // namespace tracecost::cost
