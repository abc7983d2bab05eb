#include <doctest/doctest.h>

#include "tests/libtrace/read/reading.h"

namespace tracecost::test {
namespace {

std::string Annotated(const std::string& text) {
  const trace::Trace trace = Read(text);
  const trace::GpuEvent& kernel = trace.gpu_events[0];
  return Written(trace, {{{kernel.position, kernel.has_args_key, 0}},
                         [](uint32_t, std::string& out) { out += R"("tracecost":{"n":1})"; }});
}

TEST_CASE("args are spliced into any form of event, and a second time changes nothing") {
  const std::pair<std::string, std::string> kCases[] = {
      {R"("args": { "a": 1 },)", R"("args": {"tracecost":{"n":1}, "a": 1 },)"},
      {R"("args": { },)", R"("args": {"tracecost":{"n":1} },)"},
      {"", R"("args":{"tracecost":{"n":1}},)"},
      {R"("args": null,)", R"("args": {"tracecost":{"n":1}},)"},
      {R"("args": {"a": 1, "tracecost": {}, "b": 2, "triton_code": "x"},)",
       R"("args": {"tracecost":{"n":1},"a": 1, "b": 2},)"},
  };
  const auto document = [](const std::string& args) {
    return "[{" + args + R"("ph": "X", "cat": "kernel", "ts": 1712345678901234.567, "dur": 1}])";
  };
  for (const auto& test : kCases) {
    CHECK(Annotated(document(test.first)) == document(test.second));
    CHECK(Annotated(document(test.second)) == document(test.second));
  }
}

TEST_CASE("earlier args go from events that get none") {
  CHECK(Written(Read(R"([{"ph": "X", "args": {"cpp_code": "x", "tracecost": {}, "a": 1}}])")) ==
        R"([{"ph": "X", "args": { "a": 1}}])");
}

TEST_CASE("a file that changes between the passes is an error") {
  const ScratchFolder folder;
  const trace::Trace trace =
      trace::ReadTrace(folder.Write("t.json", Document({Slice("kernel", "k", 1, 1)})));
  folder.Write("t.json", Document({Slice("kernel", "longer", 1, 1)}));
  CHECK_THROWS_AS(Written(trace), Error);
}

}  // namespace
}  // namespace tracecost::test
