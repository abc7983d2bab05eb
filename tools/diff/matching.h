#pragma once

#include "tools/diff/sample.h"

namespace tracecost::diff {

// Renames rows so that what torch.compile numbers or hashes differently from run to run has one
// name in both samples. Several rows of a sample may then share a key.
void AlignNames(Sample& base, Sample& changed);

}  // namespace tracecost::diff
