#pragma once

#include <string>

#include "tools/analysis/analysis.h"
#include "tools/annotate/added_args.h"
#include "tracecost/trace/output_file.h"
#include "tracecost/trace/runs.h"

namespace tracecost {

struct AnnotateOptions {
  CodeRepetition code = CodeRepetition::kEvery;
  trace::PassOptions pass;
};

// Writes the enriched trace and commits it. A piped trace needs ReadOptions::will_rewrite.
void WriteAnnotated(const Analysis& analysis, const AnnotateOptions& options,
                    trace::OutputFile& output);

// `run/a.pt.trace.json.gz` gives `run/a.pt.trace.annotated.json.gz`.
std::string AnnotatedPathOf(const std::string& trace_path);

}  // namespace tracecost
