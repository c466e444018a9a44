// Compiled by nvcc, the same operators take CUDA tensors too.
#include "operators.cpp"  // NOLINT(bugprone-suspicious-include)
