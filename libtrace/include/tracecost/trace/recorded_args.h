// The args that the profiler recorded on an event, decoded on demand.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracecost::trace {

struct RecordedShape {
  std::vector<int64_t> dims;
  std::vector<int64_t> strides;  // In elements; empty if not recorded.
};

// One positional argument of an op, in the profiler's own words.
struct RecordedInput {
  std::string type;                   // `c10::BFloat16`, `Scalar`, `TensorList`, or empty.
  RecordedShape shape;                // Of a tensor.
  std::vector<RecordedShape> shapes;  // Of the tensors in a list.
  std::string value;                  // From `Concrete Inputs`: `1`, `[1, 1]`, `True`, or empty.
};

struct RecordedCollective {
  std::string name;   // `allreduce`, `_allgather_base`, ...
  std::string dtype;  // A ScalarType name: `Float`, `BFloat16`, ...
  std::optional<int64_t> in_elements;
  std::optional<int64_t> out_elements;
  std::optional<int> group_size;
  std::string group_name;
  std::string group_description;
  std::vector<int> group_ranks;  // Empty if the trace shortened the list.
  std::optional<int> source_rank;
  std::optional<int> destination_rank;
};

struct RecordedArgs {
  bool has_inputs = false;  // The trace was recorded with record_shapes=True.
  bool has_values = false;  // It has `Concrete Inputs` too.
  std::vector<RecordedInput> inputs;
  std::string input_dims_json;  // As recorded, without whitespace; empty if absent.
  std::string input_types_json;
  std::string module_hierarchy;  // Of TorchScript ops.

  std::string kernel_file;
  std::string kernel_hash;
  std::string kernel_name;  // Of a Triton op, or of a launch on ROCm.
  std::string kernel_backend;
  std::string kernel_kwargs;
  std::optional<double> kernel_num_gb;
  std::optional<double> kernel_flop;
  std::string embedded_code;  // The `cpp_code` of a trace that is already annotated.

  std::optional<RecordedCollective> collective;

  std::optional<int64_t> bytes;  // Of a copy or memset.
  std::optional<std::array<int64_t, 3>> grid;
  std::optional<std::array<int64_t, 3>> block;
  std::optional<int> registers_per_thread;
  std::optional<int64_t> shared_memory_bytes;
};

// Decodes the text behind a row's `args` id. What is malformed is left out. It costs microseconds,
// so call it once per distinct id.
RecordedArgs DecodeArgs(std::string_view args_json);

}  // namespace tracecost::trace
