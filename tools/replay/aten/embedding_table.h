// All the tables of an embedding benchmark, one below the other, and the lookups in them.
#pragma once

#include <optional>

#include "tools/replay/aten/tensors.h"

namespace tracecost::replay {

// A request, as tensors. Without pooling, each index is a bag.
struct Bags {
  at::Tensor indices;
  at::Tensor offsets;
  std::optional<at::Tensor> weights;
};

// A lookup's result, and what its backward pass needs.
struct Pooled {
  at::Tensor output;
  at::Tensor bag_of_index;
  at::Tensor bag_sizes;
  at::Tensor max_indices;
};

int64_t TableRowBytes(const EmbeddingCase& embedding);
c10::ScalarType OutputType(const EmbeddingCase& embedding);

// Random values; quantised rows get a random scale and bias each.
at::Tensor MakeTable(const EmbeddingCase& embedding, c10::Device device);

Pooled LookUp(const EmbeddingCase& embedding, const at::Tensor& table, const Bags& bags);

// The sparse gradient, and a step of SGD on the rows that were looked up.
void UpdateTable(const EmbeddingCase& embedding, const at::Tensor& table, const Bags& bags,
                 const Pooled& pooled, const at::Tensor& gradient);

// Throws unless the last bags of `output` are what plain indexing and sums give: a benchmark of a
// wrong lookup would be worse than none.
void CheckLookUp(const EmbeddingCase& embedding, const at::Tensor& table, const Bags& bags,
                 const at::Tensor& output);

}  // namespace tracecost::replay
