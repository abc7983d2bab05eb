#include "tools/commands/commands.h"

namespace tracecost {

std::vector<Command> AllCommands() {
  std::vector<Command> commands;
  commands.push_back(AnnotateCommand());
  commands.push_back(CompletionCommand());
  commands.push_back(ReportCommand());
  return commands;
}

}  // namespace tracecost
