// Tells credentials by their form, or by the name that they are stored under.
#pragma once

#include <string>
#include <string_view>

namespace tracecost::trace {

// `key` is the name that `text` is stored under, if any.
bool HoldsCredential(std::string_view key, std::string_view text);

// Replaces the credentials in `text`, and returns how many there were.
int RemoveCredentials(std::string_view key, std::string& text);

inline constexpr std::string_view kRedacted = "redacted";

}  // namespace tracecost::trace
