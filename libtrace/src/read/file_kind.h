// Names what a file is, when it is not a profiler trace.
#pragma once

#include <string>
#include <string_view>

namespace tracecost::trace {

// Throws NotATraceError if the start of the text shows that the file is something else.
void RefuseKnownOtherFile(std::string_view start, const std::string& file);

// Throws NotATraceError("FILE: not a PyTorch profiler trace: WHAT").
[[noreturn]] void ThrowNotATrace(const std::string& file, std::string_view what);

}  // namespace tracecost::trace
