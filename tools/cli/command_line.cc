#include "tools/cli/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <limits>

#include "tracecost/trace/error.h"

namespace tracecost {
namespace {

CLI::Option* Bind(CLI::App& app, const Option& option, bool* target) {
  return app.add_flag(option.names, *target, option.help);
}

template <typename Number>
CLI::Option* Bind(CLI::App& app, const Option& option, std::optional<Number>* target) {
  return app.add_option_function<Number>(
      option.names, [target](const Number& value) { *target = value; }, option.help);
}

template <typename Value>
CLI::Option* Bind(CLI::App& app, const Option& option, std::vector<Value>* target) {
  // CLI11's own binding would split a value like `[1, 2]`, and swallow the positionals after a
  // flag.
  CLI::Option* bound = app.add_option(
      option.names,
      [target](const CLI::results_t& texts) {
        for (const std::string& text : texts) {
          if (!CLI::detail::lexical_cast(text, target->emplace_back())) return false;
        }
        return true;
      },
      option.help);
  bound->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (bound->get_positional()) bound->expected(1, -1);
  return bound->allow_extra_args(bound->get_positional());
}

template <typename Value>
CLI::Option* Bind(CLI::App& app, const Option& option, Value* target) {
  return app.add_option(option.names, *target, option.help);
}

CLI::Validator AtLeast(double minimum) {
  const auto check = [minimum](const std::string& text) {
    double value = 0;
    const bool fits = CLI::detail::lexical_cast(text, value) && value >= minimum &&
                      value <= std::numeric_limits<double>::max();
    return fits ? std::string() : fmt::format("{} is not a number of {} or more", text, minimum);
  };
  return {check, ""};
}

void AddOption(CLI::App& app, const Option& option) {
  CLI::Option* bound =
      std::visit([&](auto* target) { return Bind(app, option, target); }, option.target);
  if (option.required) bound->required();
  if (!option.group.empty()) bound->group(option.group);
  if (option.minimum) bound->check(AtLeast(*option.minimum));
  if (!option.choices.empty()) {
    bound->check(CLI::IsMember(option.choices).description(""));
    bound->type_name(fmt::format("{}", fmt::join(option.choices, "|")));
  }
  if (!option.value_name.empty() || bound->get_positional()) bound->type_name(option.value_name);
}

void AddCommand(CLI::App& parent, const Command& command, const Command*& chosen) {
  CLI::App* app = parent.add_subcommand(command.name, command.summary);
  for (const Option& option : command.options) AddOption(*app, option);
  app->footer(command.examples.empty()
                  ? ""
                  : fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
  // An outer command is told first, so the innermost one wins.
  app->preparse_callback([&](size_t) { chosen = &command; });
  for (const Command& subcommand : command.subcommands) AddCommand(*app, subcommand, chosen);
  if (!command.subcommands.empty()) app->require_subcommand(command.run ? 0 : 1, 1);
}

}  // namespace

std::string_view Version() { return TRACECOST_VERSION; }

int RunCommandLine(const std::vector<Command>& commands, int argc, const char* const* argv) {
  CLI::App app("Finds the GPU kernels in a PyTorch trace that are slower than they should be.",
               "tracecost");
  app.set_version_flag("--version", "tracecost " TRACECOST_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Run `tracecost COMMAND --help` for a command's flags and examples.");
  const Command* chosen = nullptr;
  for (const Command& command : commands) AddCommand(app, command, chosen);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto outermost = app.get_subcommands();
    throw Error(fmt::format("{} (see `tracecost {}--help`)", error.what(),
                            outermost.empty() ? "" : outermost.front()->get_name() + " "));
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return kExitBadInput;
  }
  return chosen->run();
}

}  // namespace tracecost
