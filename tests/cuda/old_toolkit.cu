// With TOO_OLD, this must not compile, and must say why.
#include <cuda_runtime.h>

#ifdef TOO_OLD
#undef CUDART_VERSION
#define CUDART_VERSION 12040
#endif

#include <phasor/exec/cuda_status.hpp>
