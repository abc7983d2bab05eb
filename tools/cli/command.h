// How a command declares its flags. CLI11 does the parsing, in command_line.cc alone: its header
// would add ten seconds to the build of every command.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tracecost {

inline constexpr int kExitDone = 0;
inline constexpr int kExitGateFailed = 1;
inline constexpr int kExitBadInput = 2;

struct Option {
  // A bool is a switch. A vector collects a repeated flag, or all remaining positionals.
  using Target =
      std::variant<bool*, int*, int64_t*, double*, std::string*, std::optional<int64_t>*,
                   std::optional<double>*, std::vector<int64_t>*, std::vector<std::string>*>;

  std::string names;  // "-o,--output", or "TRACE" for a positional.
  Target target;
  std::string help;
  std::string value_name;
  std::string group;
  std::vector<std::string> choices;
  std::optional<double> minimum;
  bool required = false;

  Option& Required() { return required = true, *this; }
  Option& Value(std::string name) { return value_name = std::move(name), *this; }
  Option& Group(std::string title) { return group = std::move(title), *this; }
  Option& OneOf(std::vector<std::string> all) { return choices = std::move(all), *this; }
  Option& AtLeast(double value) { return minimum = value, *this; }
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;  // Whole command lines, for --help.
  std::deque<Option> options;
  std::vector<Command> subcommands;
  // Returns the exit status, or throws Error. It owns what the options point to.
  std::function<int()> run;

  Option& Add(std::string names, Option::Target target, std::string help) {
    return options.emplace_back(Option{std::move(names), target, std::move(help)});
  }
};

}  // namespace tracecost
