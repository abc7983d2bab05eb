// The indices that an embedding benchmark looks up.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/replay/core/job.h"

namespace tracecost::replay {

struct Request {
  // Bag after bag, table after table. They count rows across all tables.
  std::vector<int64_t> indices;
  // Of a de-duplicated request: for each bag of the full batch, the bag that it equals.
  std::vector<int64_t> bag_of_sample;
};

// The same `number` gives the same request, whether de-duplicated or not.
Request MakeRequest(const EmbeddingCase& embedding, int number);

// The bags in one request, over all tables.
int64_t BagCount(const EmbeddingCase& embedding);

}  // namespace tracecost::replay
