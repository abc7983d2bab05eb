#include "redact/identities.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <cctype>
#include <vector>

#include "redact/secrets.h"
#include "tracecost/trace/error.h"

namespace tracecost::trace {
namespace {

// Bounds on the pattern that finds the names again. A real trace gives away a handful.
constexpr size_t kMostNames = 1000;
constexpr size_t kLongestName = 128;

// Group 1 is what comes before the user's name, and group 2 the name. Kineto turns `\` into `/`.
const RE2& HomeDirectory() {
  static const RE2 pattern(
      R"(((?:[/\\](?:home\d*|homes|[Uu]sers|data/users)|(?:^|[\s"'=;])/u)[/\\]+|torchinductor_))"
      R"(([^/\\\s"';:,()]+(?: [^/\\\s"';:,()]+[/\\])?))");
  return pattern;
}

bool IsWorthHiding(std::string_view name) {
  static const RE2 generic(
      R"((?i)\d{0,4}|.{0,2}|user|root|admin|ubuntu|localhost|python[\d.]*|(?:py)?torch|bash|)"
      R"(default|none|true|false|redacted|cpu|gpu|cuda|nccl|cache)");
  return name.size() <= kLongestName && !RE2::FullMatch(name, generic);
}

bool IsWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

}  // namespace

bool IsIdentityKey(std::string_view key) {
  static const RE2 pattern(
      R"((?i)(?:.*[-_ .])?(?:host|user|login|job|logname|owner|author|e?mail|cluster|pod|machine))"
      R"((?:[-_ ]?(?:name|id))?|(?:.*[-_ .])?(?:node[-_ ]?(?:name|list)|master_addr|run[-_ ]?name))");
  return RE2::FullMatch(key, pattern);
}

bool IsEnvironmentKey(std::string_view key) {
  static const RE2 pattern(
      R"((?i)(?:os[._])?env(?:iron(?:ment)?)?(?:[-_ ]?var(?:iable)?s)?|argv|cmdline|command[-_ ]line)");
  return RE2::FullMatch(key, pattern);
}

int RemoveHomeDirectories(std::string& text) {
  if (!RE2::PartialMatch(text, HomeDirectory())) return 0;
  std::string result;
  int changed = 0;
  const char* copied = text.data();
  re2::StringPiece rest(text);
  for (re2::StringPiece name; RE2::FindAndConsume(&rest, HomeDirectory(), nullptr, &name);) {
    const char last = name[name.size() - 1];
    if (last == '/' || last == '\\') name.remove_suffix(1);
    changed += name == "user" ? 0 : 1;
    result.append(copied, name.data()).append("user");
    copied = name.data() + name.size();
  }
  text = result.append(copied, text.c_str() + text.size());
  return changed;
}

void LearnIdentities(std::string_view key, std::string_view text, std::set<std::string>& names) {
  const auto learn = [&](std::string_view name) {
    if (names.size() < kMostNames && IsWorthHiding(name)) names.emplace(name);
  };
  const auto learn_if_identity = [&](std::string_view name, std::string_view value) {
    if (!IsIdentityKey(name)) return;
    learn(value);
    learn(value.substr(0, value.find_first_of(".@")));  // A host without its domain.
  };
  learn_if_identity(key, text);
  // An environment may be dumped as lines of text.
  static const RE2 setting(R"((\w+)=([^\s,;'"]+))");
  re2::StringPiece settings(text.find('=') == std::string_view::npos ? "" : text);
  for (std::string name, value; RE2::FindAndConsume(&settings, setting, &name, &value);) {
    if (std::isupper(static_cast<unsigned char>(name[0])) != 0) learn_if_identity(name, value);
  }
  // The file name that tensorboard_trace_handler chooses: HOST_PID.TIME.pt.trace.json
  static const RE2 default_name(R"(([^/]+)_\d+\.\d+\.pt\.trace\.json)");
  if (std::string host; key == "traceName" && RE2::PartialMatch(text, default_name, &host)) {
    learn_if_identity("host", host);
  }
  if (!RE2::PartialMatch(text, HomeDirectory())) return;
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, HomeDirectory(), nullptr, &name);) {
    learn(name.substr(0, name.find_first_of("/\\")));
  }
}

IdentityRemover::IdentityRemover(const std::set<std::string>& names) {
  if (names.empty()) return;
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) quoted.push_back(RE2::QuoteMeta(name));
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(true);
  options.set_max_mem(int64_t{64} << 20);
  names_ = std::make_shared<RE2>(fmt::format("({})", fmt::join(quoted, "|")), options);
  if (!names_->ok()) throw Error("cannot search for the trace's user and host names");
}

int IdentityRemover::Remove(std::string& text, bool in_paths_only) const {
  if (!names_ || !RE2::PartialMatch(text, *names_)) return 0;
  std::string result;
  int count = 0;
  size_t copied = 0;
  re2::StringPiece rest(text);
  for (re2::StringPiece name; RE2::FindAndConsume(&rest, *names_, &name);) {
    const size_t start = name.data() - text.data();
    const char before = start == 0 ? ' ' : text[start - 1];
    if (IsWordCharacter(before) || IsWordCharacter(text[start + name.size()])) continue;
    if (in_paths_only && before != '/' && before != '\\') continue;
    result.append(text, copied, start - copied).append(kRedacted);
    copied = start + name.size();
    ++count;
  }
  text = result.append(text, copied);
  return count;
}

}  // namespace tracecost::trace
