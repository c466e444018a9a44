// CTC has no cuFFT baseline, so its result is checked against the textbook algorithm, in double on the host.
#pragma once
#include <vector>

namespace bench {

// Of each item's loss at its logits [batch, frames, classes], for labels [batch, length] and a blank of 0.
std::vector<float> ctc_gradient(const std::vector<float>& logits, const std::vector<int>& labels, int batch,
                                int classes);

}  // namespace bench
