// Which inductor logs belong to which rank.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/batch/inputs.h"

namespace tracecost::batch {

class LogFinder {
 public:
  // A path of `given` may hold `{rank}`. With `search` and none given, the logs among the inputs
  // and beside them are used.
  LogFinder(const std::vector<std::string>& given, const std::vector<InputFile>& inputs,
            bool search);

  // The logs that name the rank, and those that name none. One that is named like the trace stands
  // for both.
  std::vector<std::string> LogsOf(const InputFile& trace,
                                  std::optional<int64_t> recorded_rank) const;

 private:
  void AddGiven(const std::string& path);
  void Search(const std::vector<InputFile>& inputs);

  std::vector<std::string> patterns_;
  std::vector<std::string> shared_;
  std::map<int64_t, std::vector<std::string>> by_rank_;
  std::map<std::string, std::vector<std::string>> by_stem_;  // The path without extensions.
  std::map<std::string, std::vector<std::string>> by_folder_;
};

// Changes when one of the files, or anything in one of the folders, does.
std::string HashOfFiles(const std::vector<std::string>& paths);

}  // namespace tracecost::batch
