// CTC in long double, by two methods that share no code with phasor. The benchmark uses it too.
#pragma once
#include <vector>

namespace ctc_reference {

using exact_row = std::vector<long double>;

// One item. A reference returns the probability of its labels, and adds that of the paths through each frame and class.
struct lattice {
  int frames, classes, blank;
  std::vector<int> labels;
  exact_row softmax;
};

// A path less its repeats, and then its blanks.
std::vector<int> collapsed(std::vector<int> path, int blank);

long double every_alignment(const lattice& in, exact_row& through);

// Unscaled, which long double's range allows for losses up to 11,000.
long double forward_backward(const lattice& in, exact_row& through);

}  // namespace ctc_reference
