#include "convolution.hpp"

namespace bench {
namespace {

const workload convolution_1024{"convolution_1024", {}, convolution<1024>};

}  // namespace
}  // namespace bench
