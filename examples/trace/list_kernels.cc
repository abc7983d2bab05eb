// Prints each GPU event of a trace: its duration, its op and its name.
#include <tracecost/trace/trace.h>

#include <iostream>

using tracecost::trace::kNoRow;

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: list_kernels TRACE\n";
    return 2;
  }
  try {
    const auto trace = tracecost::trace::ReadTrace(argv[1]);
    for (const auto& event : trace.gpu_events) {
      std::cout << event.duration_ns() << " ns\t"
                << (event.op == kNoRow ? "-" : trace[trace.ops[event.op].name]) << '\t'
                << trace[event.name] << '\n';
    }
  } catch (const tracecost::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
