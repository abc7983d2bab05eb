#include "tools/json/json_file.h"

#include <algorithm>

#include "tracecost/trace/input.h"

namespace tracecost {
namespace {

constexpr int kDeepestArray = 8;

// Writing a value out recurses, so its depth must be known first.
bool HoldsOnlyArrays(const rapidjson::Value& value, int depth) {
  if (!value.IsArray()) return !value.IsObject();
  return depth > 0 && std::all_of(value.Begin(), value.End(), [&](const rapidjson::Value& item) {
           return HoldsOnlyArrays(item, depth - 1);
         });
}

}  // namespace

std::string JsonNode::ArrayJson() const {
  rapidjson::StringBuffer text;
  rapidjson::Writer writer(text);
  if (!value_->IsArray() || !HoldsOnlyArrays(*value_, kDeepestArray) || !value_->Accept(writer)) {
    Fail("expected an array of numbers, strings or arrays");
  }
  return {text.GetString(), text.GetSize()};
}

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
