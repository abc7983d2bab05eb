#include "tools/cli/json_file.h"

#include <rapidjson/error/en.h>

#include <algorithm>

#include "tracecost/trace/input.h"

namespace tracecost {

JsonFile::JsonFile(const std::string& path, std::string_view what, int newest_schema)
    : root_(document_, trace::DisplayName(path) + ": #") {
  constexpr size_t kMaxBytes = size_t{32} << 20;
  const std::string name = trace::DisplayName(path);
  const std::string text = trace::ReadText(path, kMaxBytes);
  document_.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseFullPrecisionFlag>(text.data(),
                                                                                       text.size());
  if (document_.HasParseError()) {
    const auto line = std::count(text.begin(), text.begin() + document_.GetErrorOffset(), '\n') + 1;
    throw Error(fmt::format("{}:{}: not {}: {}", name, line, what,
                            rapidjson::GetParseError_En(document_.GetParseError())));
  }
  if (!document_.IsObject() || !document_.HasMember("schema")) {
    throw Error(fmt::format("{}: not {}: it has no \"schema\"", name, what));
  }
  if (const int schema = root_["schema"].Integer(1); schema > newest_schema) {
    throw Error(fmt::format(
        "{}: the file has schema version {}, and this tracecost reads up to {}; upgrade it", name,
        schema, newest_schema));
  }
}

}  // namespace tracecost
