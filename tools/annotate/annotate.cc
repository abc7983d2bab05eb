#include "tools/annotate/annotate.h"

#include "tracecost/trace/splice.h"

namespace tracecost {

void WriteAnnotated(const Analysis& analysis, const AnnotateOptions& options,
                    trace::OutputFile& output) {
  const Annotations annotations(analysis, options.code);
  trace::WriteWithArgs(analysis.trace, annotations.args(), {}, output, options.pass);
  output.Commit();
}

std::string AnnotatedPathOf(const std::string& trace_path) {
  std::string_view name = trace_path;
  const auto take = [&](std::string_view suffix) {
    if (!name.ends_with(suffix)) return false;
    name.remove_suffix(suffix.size());
    return true;
  };
  // Perfetto opens gzip, but not zstd.
  const bool is_compressed = take(".gz") || take(".zst");
  take(".json");
  return std::string(name) + (is_compressed ? ".annotated.json.gz" : ".annotated.json");
}

}  // namespace tracecost
