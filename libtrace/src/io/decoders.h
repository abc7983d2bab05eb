// The layers between a file's bytes and its text. `name` is for errors.
#pragma once

#include <memory>
#include <string>

#include "tracecost/trace/input.h"

namespace tracecost::trace {

std::unique_ptr<Input> DecodeGzip(std::unique_ptr<Input> bytes, std::string name);
std::unique_ptr<Input> DecodeZstd(std::unique_ptr<Input> bytes, std::string name);
std::unique_ptr<Input> DecodeUtf16(std::unique_ptr<Input> bytes, bool big_endian);

// Stacks the layers that the content calls for.
std::unique_ptr<Input> DecodeText(std::unique_ptr<Input> bytes, const std::string& name);

}  // namespace tracecost::trace
