#include "tools/replay/core/requests.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

namespace tracecost::replay {
namespace {

TEST_CASE("requests differ, and stay within their tables") {
  for (const double exponent : {0.0, 1.2}) {
    const EmbeddingCase embedding{
        .tables = 3, .rows = 100, .batch = 7, .bag_length = 5, .zipf_exponent = exponent};
    const Request request = MakeRequest(embedding, 0);
    REQUIRE(request.indices.size() == 3 * 7 * 5);
    for (int at = 0; at < 3 * 7 * 5; ++at) CHECK(request.indices[at] / 100 == at / (7 * 5));
    CHECK(request.indices != MakeRequest(embedding, 1).indices);
  }
}

TEST_CASE("Zipf indices have the stated odds") {
  constexpr int kRows = 50;
  constexpr int kDraws = 40'000;
  for (const double exponent : {0.5, 1.0, 1.5}) {
    const Request request = MakeRequest(
        {.tables = 1, .rows = kRows, .batch = 1, .bag_length = kDraws, .zipf_exponent = exponent},
        0);
    std::vector<double> shares(kRows);
    for (const int64_t index : request.indices) shares[index] += 1.0 / kDraws;
    std::sort(shares.begin(), shares.end(), std::greater());
    double total = 0;
    for (int rank = 1; rank <= kRows; ++rank) total += std::pow(rank, -exponent);
    for (const int rank : {1, 2, 4}) {
      CHECK(shares[rank - 1] * total / std::pow(rank, -exponent) ==
            doctest::Approx(1).epsilon(0.04));
    }
    CHECK(shares.back() > 0);
  }
}

TEST_CASE("re-indexing a de-duplicated request gives the full one") {
  EmbeddingCase embedding{
      .tables = 2, .rows = 1000, .batch = 8, .bag_length = 3, .distinct_samples = {2, 5}};
  const Request full = MakeRequest(embedding, 4);
  embedding.deduplicated = true;
  const Request distinct = MakeRequest(embedding, 4);
  CHECK(BagCount(embedding) == 2 + 5);
  CHECK(distinct.indices.size() == (2 + 5) * 3);
  CHECK(std::set(distinct.bag_of_sample.begin(), distinct.bag_of_sample.end()).size() == 2 + 5);

  std::vector<int64_t> expanded;
  for (const int64_t bag : distinct.bag_of_sample) {
    for (int at = 0; at < 3; ++at) expanded.push_back(distinct.indices[bag * 3 + at]);
  }
  CHECK(expanded == full.indices);
}

}  // namespace
}  // namespace tracecost::replay
