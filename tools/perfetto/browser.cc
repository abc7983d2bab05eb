#include "tools/perfetto/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdlib>
#include "tools/system/environment.h"

namespace tracecost {
namespace {}  // namespace

bool IsOverSsh() {
  return !Environment("SSH_CONNECTION").empty() || !Environment("SSH_TTY").empty();
}

bool StartBrowser(const std::string& url) {
  // Remote editors set BROWSER to a program that opens the link on the user's own machine.
  const std::string browsers = Environment("BROWSER");
  std::string program = browsers.substr(0, browsers.find(':'));
  const bool has_desktop =
      !Environment("DISPLAY").empty() || !Environment("WAYLAND_DISPLAY").empty();
  if (program.empty() && has_desktop && !IsOverSsh()) program = "xdg-open";
  if (program.empty()) return false;

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  // In a session of its own, the browser outlives a Ctrl-C.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::string link = url;
  char* const arguments[] = {program.data(), link.data(), nullptr};
  const int error = posix_spawnp(nullptr, program.c_str(), &files, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error == 0;
}

}  // namespace tracecost
