#include "tools/commands/commands.h"

namespace tracecost {

std::vector<Command> AllCommands() {
  std::vector<Command> commands;
  return commands;
}

}  // namespace tracecost
