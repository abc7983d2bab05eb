#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tracecost::fuzz::Exercise({reinterpret_cast<const char*>(data), size});
  } catch (const tracecost::Error&) {
    // A refusal with a message is a right answer to bad input.
  }
  return 0;
}
