#pragma once

#include <string>

#include "sources/catalog.h"
#include "sources/line_reader.h"
#include "sources/user_lines.h"

namespace tracecost::trace {

// Reads a TORCH_LOGS or TORCH_TRACE log, or a generated module, into the catalog. `post_grad` is
// the graph of a module that has it in a file of its own.
void ReadLog(LineReader& lines, const std::string& name, GraphLines post_grad, Catalog& catalog);

}  // namespace tracecost::trace
