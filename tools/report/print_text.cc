// The terminal and Markdown.
#include <fmt/format.h>

#include <algorithm>

#include "tools/output/console.h"
#include "tools/output/units.h"
#include "tools/report/print.h"
#include "tools/report/row_table.h"
#include "tools/report/summary.h"

namespace tracecost {
namespace {

constexpr size_t kLabelWidth = 12;
constexpr size_t kEvidenceLines = 2;

// Each once, in the order of the rows.
std::vector<const trace::KernelSource*> SourcesOf(const Report& report) {
  const std::vector<trace::KernelSource>& all = report.analysis.sources.sources;
  std::vector<bool> seen(all.size());
  std::vector<const trace::KernelSource*> sources;
  for (const Row& row : report.rows.rows) {
    if (row.source == kNoRow || seen[row.source]) continue;
    seen[row.source] = true;
    sources.push_back(&all[row.source]);
  }
  return sources;
}

// Indented, which also makes it a code block in Markdown that nothing in it can close.
std::string CodeBlock(std::string_view code) {
  std::string out;
  while (!code.empty()) {
    const std::string_view line = code.substr(0, code.find('\n'));
    code.remove_prefix(std::min(code.size(), line.size() + 1));
    out += line.empty() ? "\n" : fmt::format("    {}\n", Printable(line));
  }
  return out;
}

std::string SavingOf(const Finding& finding, const Timeline& timeline) {
  std::string saving = FormatMicros(finding.saving_us);
  if (timeline.span_ns == 0) return saving;
  return fmt::format("{}, {} of the span", saving,
                     FormatShare(finding.saving_us / ToMicros(timeline.span_ns)));
}

bool HasFindingsPart(const Report& report) {
  return report.options.with_findings && !report.gpus.empty();
}

std::string FindingsForTerminal(const Report& report, const PrintOptions& options) {
  const Terminal& terminal = options.terminal;
  if (report.findings.empty()) return terminal.Bold("Findings") + "    none\n";
  const auto wrap = [&](std::string_view lead, std::string_view text, size_t brief_lines) {
    return Wrap(lead, Printable(text), terminal.width, options.all_evidence ? 100 : brief_lines);
  };
  std::string out = terminal.Bold("Findings") + "\n";
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const std::string title =
        fmt::format("{}: could save {}", finding.title, SavingOf(finding, report.timeline));
    out += terminal.Bold(wrap(fmt::format("{:>2}. ", i + 1), title, 3));
    out += wrap("    ", finding.message, 4);
    for (size_t line = 0; line < finding.evidence.size(); ++line) {
      if (line == kEvidenceLines && !options.all_evidence) break;
      out += terminal.Dim(wrap("    - ", finding.evidence[line], 2));
    }
    out += wrap("    Fix: ", finding.remedy, 4);
  }
  return out;
}

std::string FindingsAsMarkdown(const Report& report) {
  std::string out = "\n## Findings\n";
  if (report.findings.empty()) return out + "\nNone.\n";
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    out += fmt::format("\n### {}. {}: could save {}\n\n{}\n\n", i + 1, MarkdownText(finding.title),
                       MarkdownText(SavingOf(finding, report.timeline)),
                       MarkdownText(finding.message));
    for (const std::string& line : finding.evidence)
      out += fmt::format("- {}\n", MarkdownText(line));
    out += fmt::format("{}**Fix:** {}\n", finding.evidence.empty() ? "" : "\n",
                       MarkdownText(finding.remedy));
  }
  return out;
}

}  // namespace

std::string SummaryForTerminal(const std::vector<SummaryLine>& lines, const Terminal& terminal) {
  std::string out;
  for (const SummaryLine& line : lines) {
    const std::string text =
        Wrap(fmt::format("{:{}}", line.label, kLabelWidth), Printable(line.text), terminal.width);
    out += terminal.Bold(line.label) + text.substr(line.label.size());
  }
  return out;
}

std::string SummaryAsMarkdown(const std::vector<SummaryLine>& lines) {
  std::string out;
  for (const SummaryLine& line : lines) {
    out += fmt::format("- **{}:** {}\n", line.label, MarkdownText(line.text));
  }
  return out;
}

std::string WarningsAsMarkdown(const std::vector<std::string>& warnings) {
  std::string out = warnings.empty() ? "" : "\n## Warnings\n\n";
  for (const std::string& warning : warnings) out += fmt::format("- {}\n", MarkdownText(warning));
  return out;
}

void PrintForTerminal(const Report& report, const PrintOptions& options, const TextSink& write) {
  const Terminal& terminal = options.terminal;
  write(SummaryForTerminal(SummaryOf(report), terminal));
  if (!report.rows.rows.empty()) {
    write("\n" + RenderFor(terminal, RowTable(report.rows, report.totals)));
  }
  if (!options.hint.empty()) write(terminal.Dim(Wrap("", options.hint, terminal.width)));
  if (options.module_order) write("\n" + RenderFor(terminal, *options.module_order));
  if (options.with_code) {
    for (const trace::KernelSource* source : SourcesOf(report)) {
      write(fmt::format("\n{}  {}\n{}", terminal.Bold(Printable(source->name)),
                        Printable(source->origin), CodeBlock(source->code)));
    }
  }
  if (HasFindingsPart(report)) write("\n" + FindingsForTerminal(report, options));
}

void PrintMarkdown(const Report& report, const PrintOptions& options, const TextSink& write) {
  write("# tracecost report\n\n");
  write(SummaryAsMarkdown(SummaryOf(report)));
  write(fmt::format("\n## By {}\n\n{}", NameOf(report.rows.view),
                    Render(RowTable(report.rows, report.totals), Format::kMarkdown)));
  if (options.module_order) {
    write("\n## Module order\n\n" + Render(*options.module_order, Format::kMarkdown));
  }
  if (options.with_code) {
    for (const trace::KernelSource* source : SourcesOf(report)) {
      write(fmt::format("\n## {}\n\n{}", MarkdownText(source->name), CodeBlock(source->code)));
    }
  }
  if (HasFindingsPart(report)) write(FindingsAsMarkdown(report));
  write(WarningsAsMarkdown(report.warnings));
}

}  // namespace tracecost
