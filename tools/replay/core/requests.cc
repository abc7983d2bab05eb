#include "tools/replay/core/requests.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace tracecost::replay {
namespace {

// Draws ranks from 0, with odds of (rank + 1)^-exponent, by Hörmann and Derflinger's
// rejection-inversion: exact, and with no table.
class ZipfRanks {
 public:
  ZipfRanks(int64_t count, double exponent)
      : count_(static_cast<double>(count)),
        exponent_(exponent),
        area_(Integral(1.5) - 1, Integral(count_ + 0.5)) {}

  int64_t operator()(std::mt19937_64& random) {
    while (true) {
      const double area = area_(random);
      const double rank = std::clamp(std::round(InverseIntegral(area)), 1.0, count_);
      if (area >= Integral(rank + 0.5) - std::pow(rank, -exponent_)) {
        return static_cast<int64_t>(rank) - 1;
      }
    }
  }

 private:
  double Integral(double x) const {
    const double power = 1 - exponent_;
    return power == 0 ? std::log(x) : std::expm1(power * std::log(x)) / power;
  }
  double InverseIntegral(double area) const {
    const double power = 1 - exponent_;
    return std::exp(power == 0 ? area : std::log1p(std::max(power * area, -1.0)) / power);
  }

  double count_;
  double exponent_;
  std::uniform_real_distribution<double> area_;
};

// A step that visits every row, so that popular rows lie all over the table.
int64_t ScatterStep(int64_t rows) {
  auto step = static_cast<int64_t>(static_cast<double>(rows) * 0.618);
  while (std::gcd(step, rows) != 1) ++step;
  return step;
}

int64_t DistinctSamples(const EmbeddingCase& embedding, int64_t table) {
  return embedding.distinct_samples.empty() ? embedding.batch : embedding.distinct_samples[table];
}

// Which distinct sample each one of the batch is. Each occurs at least once.
std::vector<int64_t> DrawOriginals(int64_t batch, int64_t distinct, std::mt19937_64& random) {
  std::vector<int64_t> originals(batch);
  for (int64_t sample = 0; sample < batch; ++sample) originals[sample] = sample % distinct;
  std::shuffle(originals.begin(), originals.end(), random);
  return originals;
}

}  // namespace

Request MakeRequest(const EmbeddingCase& embedding, int number) {
  std::mt19937_64 random(number);
  ZipfRanks zipf(embedding.rows, embedding.zipf_exponent);
  std::uniform_int_distribution<int64_t> uniform(0, embedding.rows - 1);
  const __int128_t step = ScatterStep(embedding.rows);
  const auto draw_row = [&] {
    return embedding.zipf_exponent == 0
               ? uniform(random)
               : static_cast<int64_t>(zipf(random) * step % embedding.rows);
  };

  const int64_t length = embedding.bag_length;
  Request request;
  request.indices.reserve(BagCount(embedding) * length);
  for (int64_t table = 0; table < embedding.tables; ++table) {
    const int64_t distinct = DistinctSamples(embedding, table);
    std::vector<int64_t> bags(distinct * length);
    for (int64_t& index : bags) index = table * embedding.rows + draw_row();

    const auto first_bag = static_cast<int64_t>(request.indices.size()) / length;
    for (const int64_t original : DrawOriginals(embedding.batch, distinct, random)) {
      if (embedding.deduplicated) {
        request.bag_of_sample.push_back(first_bag + original);
      } else {
        const auto bag = bags.begin() + original * length;
        request.indices.insert(request.indices.end(), bag, bag + length);
      }
    }
    if (embedding.deduplicated) {
      request.indices.insert(request.indices.end(), bags.begin(), bags.end());
    }
  }
  return request;
}

int64_t BagCount(const EmbeddingCase& embedding) {
  const std::vector<int64_t>& distinct = embedding.distinct_samples;
  return embedding.deduplicated ? std::accumulate(distinct.begin(), distinct.end(), int64_t{0})
                                : embedding.tables * embedding.batch;
}

}  // namespace tracecost::replay
