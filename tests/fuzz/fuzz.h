// What the libFuzzer targets share. scripts/fuzz builds and runs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "tests/support/scratch_folder.h"
#include "tracecost/trace/error.h"

namespace tracecost::fuzz {

// Each target defines this. It may throw Error, and nothing else.
void Exercise(std::string_view data);

// The path of a file that holds `data`, until the next call.
inline std::string AsFile(std::string_view data) {
  static const test::ScratchFolder folder;
  return folder.Write("input", data);
}

inline void Require(bool condition, const char* promise) {
  if (condition) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace tracecost::fuzz
