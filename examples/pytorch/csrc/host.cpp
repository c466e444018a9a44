#include "expressions.hpp"

namespace phasor_torch {
namespace {

ph::host_executor current_host() { return ph::host_executor{torch_threads()}; }

}  // namespace

std::unique_ptr<operations> host_operations(ph::index_t n_fft, const ph::framing_options& options, bool in_double) {
  if (in_double) return std::make_unique<expressions<current_host, double>>(ph::framing{n_fft, options});
  return std::make_unique<expressions<current_host, float>>(ph::framing{n_fft, options});
}

}  // namespace phasor_torch
