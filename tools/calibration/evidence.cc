#include "tools/calibration/evidence.h"

#include <fmt/format.h>

#include <algorithm>

#include "tools/calibration/measurement_table.h"
#include "tools/output/console.h"
#include "tools/output/units.h"
#include "tracecost/trace/error.h"
#include "tracecost/trace/input.h"

namespace tracecost {
namespace {

constexpr size_t kMaxDevices = 256;

Evidence& EntryFor(const std::string& key, std::vector<Evidence>& all) {
  const auto found = std::ranges::find(all, key, &Evidence::key);
  if (found != all.end()) return *found;
  if (all.size() == kMaxDevices)
    throw Error(fmt::format("the inputs name over {} devices", kMaxDevices));
  return all.emplace_back(Evidence{key});
}

void GatherTable(const std::string& path, const cost::PriceOptions& options,
                 std::vector<Evidence>& all) {
  const MeasurementFile file = ReadMeasurements(path);
  if (std::ranges::count(file.cells.columns, "time_us", &TableColumn::key) == 0) {
    throw Error(fmt::format("{}: there is no time_us column to fit to", file.name));
  }
  std::string first_skipped;
  int64_t skipped = 0;
  const std::string* last_name = nullptr;
  Evidence* entry = nullptr;
  for (const MeasurementFile::Row& row : file.rows) {
    cost::Answer<Sample> sample = row.ToSample(options);
    if (sample && sample->time_us <= 0) sample = {.reason = "time_us is missing or not positive"};
    if (!sample) {
      if (skipped++ == 0)
        first_skipped = fmt::format("{}:{}: {}", file.name, row.line, sample.reason);
      continue;
    }
    if (last_name == nullptr || *last_name != row.measurement.device) {
      last_name = &row.measurement.device;
      const cost::Device* known = cost::FindDevice(*last_name);
      entry = &EntryFor(known != nullptr ? known->key : *last_name, all);
    }
    entry->samples.push_back(std::move(*sample.value));
  }
  if (skipped > 0)
    PrintWarning(fmt::format("{} ({} left out)", first_skipped, Plural(skipped, "row")));
}

}  // namespace

void GatherEvidence(const std::string& path, const AnalysisOptions& options,
                    std::vector<Evidence>& all) {
  GatherTable(path, options.price, all);
}

}  // namespace tracecost
