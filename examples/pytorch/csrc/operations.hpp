// All that the two halves of the extension share. One half includes PyTorch; the other instantiates phasor.
#pragma once
#include <array>
#include <memory>
#include <phasor/dsp/stft.hpp>

namespace phasor_torch {

namespace ph = phasor;

// A batch of signals, [batch, samples], or of spectra, [batch, frames, bins]. Strides count elements.
template <int Rank>
struct array {
  void* data;
  ph::shape<Rank> shape;
  std::array<ph::index_t, Rank> strides;
  bool is_complex;
};
using signals = array<2>;
using spectra = array<3>;

// For one framing, kind of device and precision. Results come first, and `g` is the gradient at the forward result.
class operations {
 public:
  virtual ~operations() = default;

  virtual void mask(const signals& y, const signals& x, const spectra& gains) const = 0;
  virtual void mask_grad_x(const signals& grad_x, const signals& g, const spectra& gains) const = 0;
  virtual void mask_grad_gains(const spectra& grad_gains, const signals& g, const signals& x) const = 0;

  virtual void synthesize(const signals& y, const spectra& magnitude, const spectra& phase) const = 0;
  virtual void synthesize_grads(const spectra& grad_magnitude, const spectra& grad_phase, const signals& g,
                                const spectra& magnitude, const spectra& phase) const = 0;
};

std::unique_ptr<operations> host_operations(ph::index_t n_fft, const ph::framing_options& options, bool in_double);
std::unique_ptr<operations> cuda_operations(ph::index_t n_fft, const ph::framing_options& options, bool in_double);

// PyTorch's current settings, from bindings.cpp.
int torch_threads();
void* torch_stream();
std::shared_ptr<ph::memory_resource> torch_device_memory();

}  // namespace phasor_torch
