#include "tools/report/screen.h"

#include <fmt/format.h>

#include <algorithm>

#include "tools/report/ranking.h"

namespace tracecost {
namespace {

constexpr size_t kRowsAboveFindings = 10;
constexpr size_t kRowsAlone = 30;
constexpr size_t kTreeRows = 60;

std::string CutTree(std::vector<Row>& rows) {
  const auto rows_to = [&](int depth) -> size_t {
    return std::ranges::count_if(rows, [&](const Row& row) { return row.depth <= depth; });
  };
  if (rows.size() <= kTreeRows) return "";
  const int deepest = std::ranges::max_element(rows, {}, &Row::depth)->depth;
  int depth = 1;
  while (rows_to(depth + 1) <= kTreeRows) ++depth;
  if (depth == deepest) return "";
  std::erase_if(rows, [&](const Row& row) { return row.depth > depth; });
  return fmt::format("Shown to --depth {} of {}. --module-ops lists each module's ops.", depth,
                     deepest);
}

}  // namespace

std::string FitToScreen(Report& report) {
  Rows& rows = report.rows;
  if (rows.view == View::kModule) return report.options.group.module_ops ? "" : CutTree(rows.rows);
  const size_t room = report.options.with_findings ? kRowsAboveFindings : kRowsAlone;
  if (rows.rows.size() <= room + 1) return "";
  KeepTop(rows, room);
  return report.options.with_findings
             ? "More: --top N, --by shape|kernel|module|source|step, --findings, --format html"
             : "--top 0 shows all rows.";
}

}  // namespace tracecost
