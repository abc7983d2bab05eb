#include "tracecost/trace/event_text.h"

#include <doctest/doctest.h>

#include <string>
#include <vector>

namespace tracecost::trace {
namespace {

std::vector<EventText> EventsOf(std::string_view text, EventPosition position = 0) {
  std::vector<EventText> all;
  for (EventWalker events(Run{text, position, 0}); events.Next();) all.push_back(*events);
  return all;
}

TEST_CASE("an event's fields are found whatever their order and spacing") {
  const std::string_view text = R"(,
    {"args" : {"name": "inner", "list": [{"ts": 1}, "]}"]}, "ts":1.5e3 , "name": "a\"}\\", "ph":"X"},
    7, {"ph":"f","id":12,"bp":"e"}, {})";
  const auto events = EventsOf(text, 1000);
  REQUIRE(events.size() == 3);
  CHECK(events[0].phase() == 'X');
  CHECK(events[0].ts == "1.5e3");
  CHECK(DecodeString(events[0].name) == "a\"}\\");
  CHECK(FindMember(events[0].args, "list") == R"([{"ts": 1}, "]}"])");
  CHECK(events[0].dur.empty());
  CHECK(events[0].position == 1000 + text.find(R"("name": "inner")"));
  CHECK(events[1].is_flow());
  CHECK(events[1].position == 1000 + text.find(R"("ph":"f")"));
  CHECK(events[2].text == "{}");
}

TEST_CASE("every prefix of a run is walked within its bounds") {
  const std::string whole =
      R"({"name":"long enough \\\" for words","args":{"a":[1,{"b":"\u00e9"}]}})";
  for (size_t size = 1; size <= whole.size(); ++size) {
    const std::vector<char> prefix(whole.data(), whole.data() + size);
    const auto events = EventsOf({prefix.data(), size});
    REQUIRE(events.size() == 1);
    CHECK(events[0].text.size() == size);
  }
}

TEST_CASE("escapes are resolved, and half a surrogate pair is replaced") {
  CHECK(DecodeString(R"("a\n\t\/\u00e9\ud83d\ude00")") == "a\n\t/\u00e9\U0001f600");
  CHECK(DecodeString(R"("\ud83dx\ude00")") == "\ufffdx\ufffd");
  CHECK(DecodeString("17") == "17");
}

TEST_CASE("whole numbers are read in any spelling") {
  CHECK(ParseInteger("-12") == -12);
  CHECK(ParseInteger("\"9007199254740993\"") == 9007199254740993);
  CHECK(ParseInteger("1.2e3") == 1200);
  for (const char* token : {"1.5", "\"stream 7\"", "", "1e30", "\"nan\""}) {
    CHECK(!ParseInteger(token));
  }
}

}  // namespace
}  // namespace tracecost::trace
