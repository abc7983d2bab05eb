#include "redact/secrets.h"

#include <re2/re2.h>

#include <algorithm>

#include "tracecost/trace/json_cursor.h"
#include "tracecost/trace/redact.h"

namespace tracecost::trace {
namespace {

// `tokens` and `tokenizer` are everyday words here, so a name must end in one of these.
std::string SecretName() {
  return "(?i:(?:secret|passw(?:or)?d|passphrase|token|credentials?|authorization|cookie|"
         "(?:api|access|private|secret|license|account|signing)[-_ ]?key)(?:[-_ ]?id)?)";
}

// The groups are what stays: the surroundings of a URL's password, and the name in `NAME=value`.
// A value is no path, and no tokenizer's `<pad>`.
const RE2& SecretForms() {
  static const RE2 forms(
      R"(\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bhf_[A-Za-z0-9]{30,}|\bgh[pousr]_[A-Za-z0-9]{30,})"
      R"(|\b(?:github_pat_|glpat-|xox[abprs]-|sk-|AIza|wandb_v1_)[\w-]{20,})"
      R"(|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]*|\bBearer [\w.~+/=-]{16,})"
      R"(|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*))"
      R"(|(://)[^\s/:@]*:[^\s/@]+(@))"
      "|(" +
      SecretName() + R"((?:=["']?|["']: ?["']))[^\s"'/<\[(][^\s"',;&]{5,})");
  return forms;
}

bool IsStoredAsSecret(std::string_view key, std::string_view text) {
  static const RE2 name(SecretName() + "$");
  static const RE2 value(R"([^/<\[](?s:.{5,}))");
  return RE2::PartialMatch(key, name) && RE2::FullMatch(text, value) && text != kRedacted;
}

void FindInValue(JsonCursor& cursor, std::string_view key, std::string& path,
                 std::vector<std::string>& places) {
  const char first = cursor.Peek();
  if (first != '{' && first != '[') {
    const std::string_view token = cursor.Take();
    if (first != '"' || !HoldsCredential(key, DecodeString(token))) return;
    if (places.empty() || places.back() != path) places.push_back(path);
    return;
  }
  constexpr size_t kLongestKeyShown = 64;
  const size_t path_size = path.size();
  for (cursor.Enter(first); cursor.More(); path.resize(path_size)) {
    if (first == '{') {
      key = Unquoted(cursor.Take());
      const bool showable = key.size() <= kLongestKeyShown && !HoldsCredential("", key);
      path.append(path.empty() ? "" : ".").append(showable ? key : "*");
    }
    FindInValue(cursor, key, path, places);
  }
}

}  // namespace

bool HoldsCredential(std::string_view key, std::string_view text) {
  if (IsStoredAsSecret(key, text)) return true;
  if (!RE2::PartialMatch(text, SecretForms())) return false;
  std::string copy(text);
  return RemoveCredentials("", copy) > 0;
}

int RemoveCredentials(std::string_view key, std::string& text) {
  if (IsStoredAsSecret(key, text)) {
    text = kRedacted;
    return 1;
  }
  if (!RE2::PartialMatch(text, SecretForms())) return 0;
  const std::string before = text;
  const int count = RE2::GlobalReplace(&text, SecretForms(), R"(\1\3redacted\2)");
  return text == before ? 0 : count;
}

std::vector<std::string> FindCredentials(const Trace& trace) {
  std::vector<std::string> places;
  std::string path;
  const std::string metadata = trace.head + trace.tail;
  JsonCursor cursor(metadata);
  FindInValue(cursor, "", path, places);

  std::vector<bool> seen(trace.strings.size());
  const bool in_a_name = std::ranges::any_of(trace.annotations, [&](const Span& span) {
    if (seen[static_cast<size_t>(span.name)]) return false;
    seen[static_cast<size_t>(span.name)] = true;
    return HoldsCredential("", trace[span.name]);
  });
  if (in_a_name) places.emplace_back("an annotation's name");
  return places;
}

}  // namespace tracecost::trace
