// The names of users, hosts and jobs: learnt where a trace gives them away, and replaced wherever
// else they turn up.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace tracecost::trace {

// Whether a value under this key says who ran the job or where: `host_name`, `SLURM_JOB_NAME`.
bool IsIdentityKey(std::string_view key);
// Whether it is a dump of the environment or the command line.
bool IsEnvironmentKey(std::string_view key);

// Puts `user` for the name in `/home/NAME` and the like. Returns how many it changed.
int RemoveHomeDirectories(std::string& text);

// Adds the names that `text`, stored under `key`, gives away.
void LearnIdentities(std::string_view key, std::string_view text, std::set<std::string>& names);

class IdentityRemover {
 public:
  explicit IdentityRemover(const std::set<std::string>& names);

  // Returns how many it replaced. A user may be called `mm` or `float`, so text that the analysis
  // reads is changed `in_paths_only`.
  int Remove(std::string& text, bool in_paths_only) const;

 private:
  std::shared_ptr<const re2::RE2> names_;
};

}  // namespace tracecost::trace
