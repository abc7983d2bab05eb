// A GEMM is a launch, then waves of output tiles whose arithmetic overlaps the memory traffic. A
// well-tuned library picks the best tile and split of K, so the model takes the least over them.
// Each choice grows with the problem, and therefore so does the least.
#include <limits>

#include "price/physical_model.h"

namespace tracecost::cost {
namespace {
namespace gemm_model {

enum : uint8_t {
  kLaunchUs,
  kBiasUs,
  kComputeEfficiency,
  kSmallTilePenalty,
  kOperandFlopsPerByte,
  kStepUs,
  kRampDepth,
  kTileUs,
  kWaveQuantisation,
  kRowPadding,
  kSplitUs,
  kSplitTraffic,
  kPowerSlowdown,
  kPowerOnsetUs,
  kMemoryEfficiency,
  kWriteWeight,
  kCacheShare,
  kCacheSpeedup,
  kSharpness,
  kExtraPassUs,
  kExtraPassEfficiency,
  kQuantizeColumnUs,
};

constexpr Constant kConstants[] = {
    {"launch_us", 2, 0.3, 2000},
    {"bias_us", 1, 0.01, 500},
    {"compute_efficiency", 0.85, 0.02, 1},
    {"small_tile_penalty", 0.05, 0.001, 2},
    {"operand_flops_per_byte", 30, 0.1, 200},
    {"step_us", 0.05, 0.001, 5},
    {"ramp_depth", 64, 1, 2000},
    {"tile_us", 0.3, 0.001, 200},
    {"wave_quantisation", 0.4, 0.01, 1},
    {"row_padding", 0.05, 0.001, 1},
    {"split_us", 3, 0.2, 2000},
    {"split_traffic", 0.5, 0.02, 20},
    {"power_slowdown", 0.15, 0.001, 1},
    {"power_onset_us", 1000, 20, 20000},
    {"memory_efficiency", 0.85, 0.02, 1},
    {"write_weight", 1.1, 0.5, 8},
    {"cache_share", 0.2, 0.01, 4},
    {"cache_speedup", 1.1, 1, 10},
    {"sharpness", 3, 1, 8},
    {"extra_pass_us", 2, 0.1, 2000},
    {"extra_pass_efficiency", 0.6, 0.02, 1.5},
    {"quantize_column_us", 2e-4, 1e-6, 1e-2},
};

constexpr std::string_view kFeatureNames[] = {"m", "n", "k", "empty_rows"};

struct Tile {
  double rows;
  double columns;
};

constexpr Tile kTiles[] = {{256, 128}, {128, 256}, {128, 128}, {128, 64}, {64, 128},
                           {64, 64},   {64, 32},   {32, 64},   {64, 16},  {16, 64},
                           {32, 32},   {16, 16},   {128, 16},  {16, 128}};
constexpr double kSplits[] = {1, 2, 4, 8, 16, 64};
constexpr double kFullTileArea = 128 * 256;
constexpr double kStepBytes = 128;  // Of one row of an operand, per turn of the main loop.
// A matrix-vector product or depthwise convolution needs no tiles: it runs on the vector units.
constexpr double kVectorEfficiency = 0.25;

struct Plan {
  Tile tile{};
  double split = 1;
  double waves = 0;
  double compute_us = std::numeric_limits<double>::infinity();
  double split_us = 0;
  double total_us = std::numeric_limits<double>::infinity();
};

class Planner {
 public:
  Planner(const Problem& problem, const GemmShape& shape, Constants constants)
      : problem_(problem),
        c_(constants),
        batch_(shape.batch),
        m_(shape.m),
        n_(shape.n),
        k_(shape.k),
        coarse_m_(m_ <= 64 ? m_ : RoundUp(m_, m_ <= 256 ? 64 : 256)),
        value_bytes_(problem.work.dtype == DType::kFloat4x2 ? 0.5 : SizeOf(problem.work.dtype)),
        flops_per_product_(problem.work.dtype >= DType::kComplex32 ? 8 : 2),
        peak_(problem.PeakRate()),
        relative_peak_(peak_ * 1e6 /
                       problem.device.PeakFlopsPerSecond(DType::kFloat16).value_or(peak_ * 1e6)) {}

  Plan Best(double memory_us) const {
    const double slowdown = PowerSlowdown(Flops() / peak_, c_[kPowerSlowdown], c_[kPowerOnsetUs]);
    Plan best;
    const auto consider = [&](Plan plan) {
      if (std::max(plan.compute_us, memory_us) + plan.split_us >= best.total_us) return;
      plan.total_us = SmoothMax(plan.compute_us, memory_us, c_[kSharpness]) + plan.split_us;
      if (plan.total_us < best.total_us) best = plan;
    };
    for (const double split : kSplits) {
      const double split_us = SplitMicros(split);
      if (memory_us + split_us >= best.total_us) break;
      Plan fastest;
      for (const Tile& tile : kTiles) {
        const Plan plan = Tiled(tile, split, slowdown);
        if (plan.compute_us < fastest.compute_us) fastest = plan;
      }
      fastest.split_us = split_us;
      consider(fastest);
    }
    if (std::min(m_, n_) == 1) consider(Untiled());
    return best;
  }

 private:
  double Flops() const { return flops_per_product_ * batch_ * m_ * n_ * k_; }

  // The partial results are written in fp32, and added up by a second kernel.
  double SplitMicros(double split) const {
    if (split == 1) return 0;
    return c_[kSplitUs] + c_[kSplitTraffic] * 4 * split * batch_ * m_ * n_ / problem_.MemoryRate();
  }

  Plan Tiled(const Tile& tile, double split, double slowdown) const {
    const double area = tile.rows * tile.columns;
    const double own_tiles = std::ceil(m_ / tile.rows);
    const double row_tiles =
        own_tiles + c_[kRowPadding] * (std::ceil(coarse_m_ / tile.rows) - own_tiles);
    const double tiles = batch_ * row_tiles * std::ceil(n_ / tile.columns) * split;
    const double waves = Waves(tiles, problem_.Multiprocessors(), c_[kWaveQuantisation]);
    const double depth = RoundUp(k_ / split, 16);

    const double flops_per_depth =
        flops_per_product_ * area / c_[kComputeEfficiency] *
        (1 + c_[kSmallTilePenalty] * (std::sqrt(kFullTileArea / area) - 1));
    // An SM can fetch only so many bytes per FLOP that it could do, which starves small tiles.
    const double fetch_flops_per_depth = (std::min(tile.rows, m_) + std::min(tile.columns, n_)) *
                                         value_bytes_ * c_[kOperandFlopsPerByte] * relative_peak_;
    const double us_per_flop = slowdown * problem_.Multiprocessors() / peak_;
    const double busy_us = std::max(flops_per_depth, fetch_flops_per_depth) *
                               (depth + c_[kRampDepth] * relative_peak_) * us_per_flop +
                           c_[kTileUs] * area / kFullTileArea;
    // However small the tile, the turns of its main loop wait for each other.
    const double chain_us = c_[kStepUs] * depth * value_bytes_ / kStepBytes;
    return {tile, split, waves, std::max(waves * busy_us, chain_us)};
  }

  Plan Untiled() const {
    const double vector_rate =
        problem_.device.PeakFlopsPerSecond(DType::kFloat32).value_or(peak_ * 1e6) * 1e-6;
    return {.compute_us = Flops() / (std::min(vector_rate, peak_) * kVectorEfficiency),
            .split_us = c_[kSplitUs] * k_ / (k_ + 1024)};
  }

  const Problem& problem_;
  Constants c_;
  double batch_, m_, n_, k_;
  double coarse_m_;  // The rows that a library with few tile sizes computes.
  double value_bytes_;
  double flops_per_product_;
  double peak_;
  // Against 16-bit products, in whose FLOPs the constants state an SM's fetch rate and ramp.
  double relative_peak_;
};

GemmShape GemmOf(const Work& work) {
  const auto* conv = std::get_if<ConvShape>(&work.shape);
  return conv != nullptr ? conv->per_group : std::get<GemmShape>(work.shape);
}

double MemoryMicros(const Problem& problem, const GemmShape& shape, double bytes, Constants c) {
  const double outputs = static_cast<double>(shape.batch) * shape.m * shape.n;
  const double written = std::min(outputs * std::max(SizeOf(problem.work.dtype), 2), bytes);
  const double cached = CachedShare(bytes, c[kCacheShare] * problem.device.l2_bytes);
  return (bytes + (c[kWriteWeight] - 1) * written) * (1 - cached + cached / c[kCacheSpeedup]) /
         (c[kMemoryEfficiency] * problem.MemoryRate());
}

// A product that moves more than its three matrices adds a bias, in an epilogue of its own.
bool HasBias(const Work& work) {
  const auto* shape = std::get_if<GemmShape>(&work.shape);
  if (shape == nullptr || SizeOf(work.dtype) < 2) return false;
  const double m = shape->m;
  const double n = shape->n;
  return work.bytes >
         (m * n + (m + n) * shape->k) * shape->batch * SizeOf(work.dtype) * (1 + 1e-12);
}

// Reads the bf16 activation and writes it in fp8, with one block of threads for each row.
double QuantizeMicros(const Problem& problem, const GemmShape& shape, Constants c) {
  if (problem.options.variant != Variant::kQuantizeInput) return 0;
  const double bytes = 3.0 * shape.batch * shape.m * shape.k;
  return c[kExtraPassUs] + SmoothMax(bytes / (c[kExtraPassEfficiency] * problem.MemoryRate()),
                                     c[kQuantizeColumnUs] * shape.k, 2);
}

double Micros(const Problem& problem, Constants c, Estimate* reasoning) {
  const GemmShape shape = GemmOf(problem.work);
  const auto* conv = std::get_if<ConvShape>(&problem.work.shape);
  const double passes = conv != nullptr ? std::max(conv->passes, 1) : 1;
  const double memory_us = MemoryMicros(problem, shape, problem.work.bytes / passes, c);
  const Plan plan = Planner(problem, shape, c).Best(memory_us);
  const double quantize_us = QuantizeMicros(problem, shape, c);

  const double bias_us = HasBias(problem.work) ? c[kBiasUs] : 0;

  if (reasoning != nullptr) {
    const double busy_us = problem.work.flops.value_or(0) / passes / problem.PeakRate();
    // Tiles that are mostly padding wait for their operands, not for arithmetic.
    const bool starved = busy_us < plan.compute_us / 4 && busy_us < memory_us;
    reasoning->limiter =
        LargestOf(starved ? 0 : plan.compute_us, memory_us, c[kLaunchUs] + bias_us + plan.split_us);
    auto& terms = reasoning->terms;
    if (plan.waves > 0) {
      terms = {{"tile rows", plan.tile.rows},
               {"tile columns", plan.tile.columns},
               {"splits of k", plan.split},
               {"waves", plan.waves}};
    }
    terms.insert(terms.end(), {{"compute", plan.compute_us, "us"},
                               {"memory", memory_us, "us"},
                               {"both, overlapped", plan.total_us - plan.split_us, "us"},
                               {"launch", c[kLaunchUs], "us"}});
    if (plan.split_us > 0) terms.push_back({"adding the splits", plan.split_us, "us"});
    if (bias_us > 0) terms.push_back({"bias", bias_us, "us"});
    if (quantize_us > 0) terms.push_back({"quantising the input", quantize_us, "us"});
    if (passes > 1) terms.push_back({"passes", passes});
  }
  return passes * (c[kLaunchUs] + plan.total_us) + bias_us + quantize_us;
}

Features FeaturesOf(const Problem& problem) {
  const GemmShape shape = GemmOf(problem.work);
  const double empty_rows = shape.m > 64 ? (RoundUp(shape.m, 128) - shape.m) / 128 : 0;
  return {Log2(static_cast<double>(shape.batch) * shape.m), Log2(shape.n), Log2(shape.k),
          empty_rows};
}

}  // namespace gemm_model
}  // namespace

const PhysicalModel kGemmModel = {gemm_model::kConstants, gemm_model::kFeatureNames,
                                  gemm_model::Micros, gemm_model::FeaturesOf};

}  // namespace tracecost::cost
