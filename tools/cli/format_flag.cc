#include "tools/cli/format_flag.h"

namespace tracecost {

void FormatFlag::AddTo(Command& command, bool offer_html) {
  Option& option = command.Add("--format", &name, "How to print the result (default: table)")
                       .OneOf({"table", "csv", "json", "md"});
  if (offer_html) option.choices.emplace_back("html");
}

void FormatFlag::FollowNameOf(const std::string& output) {
  for (const std::string format : {"csv", "json", "md", "html"}) {
    if (name == "table" && output.ends_with("." + format)) name = format;
  }
}

Format FormatFlag::ToFormat() const {
  if (name == "csv") return Format::kCsv;
  if (name == "json") return Format::kJson;
  return name == "md" ? Format::kMarkdown : Format::kTable;
}

}  // namespace tracecost
