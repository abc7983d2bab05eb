#pragma once

#include <cstdint>
#include <vector>

namespace tracecost::findings {

// A union of time intervals that tells how much of any other interval it covers.
class IntervalSet {
 public:
  // Intervals must come in order of their starts.
  void Add(int64_t start_ns, int64_t end_ns);
  int64_t OverlapNs(int64_t start_ns, int64_t end_ns) const;

 private:
  struct Piece {
    int64_t start_ns;
    int64_t end_ns;
    int64_t earlier_ns;  // The length of the pieces before it.
  };

  int64_t LengthBefore(int64_t time_ns) const;

  std::vector<Piece> pieces_;
};

}  // namespace tracecost::findings
