// Each operation is one assignment, written once for both executors.
#pragma once
#include <phasor/phasor.hpp>
#include <tuple>

#include "operations.hpp"

namespace phasor_torch {

// `current()` gives the executor for a call.
template <auto current, class Real, ph::index_t N = ph::runtime_length>
class expressions final : public operations {
 public:
  explicit expressions(ph::framing<N> framing) : framing_{std::move(framing)} {}

  void mask(const signals& y, const signals& x, const spectra& gains) const override {
    real_or_complex(gains, [&](const auto& M) {
      ph::assign(current(), view(y), ph::istft(ph::stft(view(x), framing_) * M, framing_, y.shape[-1]));
    });
  }

  void mask_grad_x(const signals& grad_x, const signals& g, const spectra& gains) const override {
    const auto G = ph::istft_adjoint(view(g), framing_, gains.shape[-2]);
    real_or_complex(gains, [&](const auto& M) {
      ph::assign(current(), view(grad_x), ph::stft_adjoint(G * ph::conj(M), framing_, grad_x.shape[-1]));
    });
  }

  void mask_grad_gains(const spectra& grad_gains, const signals& g, const signals& x) const override {
    const auto X = ph::stft(view(x), framing_);
    const auto gradient = ph::istft_adjoint(view(g), framing_, X.extent(-2)) * ph::conj(X);
    if (grad_gains.is_complex) ph::assign(current(), view<ph::complex<Real>>(grad_gains), gradient);
    else ph::assign(current(), view(grad_gains), ph::real(gradient));
  }

  void synthesize(const signals& y, const spectra& magnitude, const spectra& phase) const override {
    ph::assign(current(), view(y), ph::istft(ph::polar(view(magnitude), view(phase)), framing_, y.shape[-1]));
  }

  // Turned back by the phase, the gradient's real part is radial and its imaginary part tangential.
  void synthesize_grads(const spectra& grad_magnitude, const spectra& grad_phase, const signals& g,
                        const spectra& magnitude, const spectra& phase) const override {
    const auto turned = ph::istft_adjoint(view(g), framing_, phase.shape[-2]) * ph::exp(-ph::j * view(phase));
    ph::assign(current(), ph::tie(view(grad_magnitude), view(grad_phase)),
               ph::tie(ph::real(turned), view(magnitude) * ph::imag(turned)));
  }

 private:
  template <class T = Real, int Rank>
  static auto view(const array<Rank>& a) {
    const auto with = [&](auto... strides) {
      if constexpr (decltype(current())::space == ph::memory_space::host)
        return ph::host_view(static_cast<T*>(a.data), a.shape, {strides...});
      else return ph::device_view(static_cast<T*>(a.data), a.shape, {strides...});
    };
    return std::apply(with, a.strides);
  }

  template <class F>
  static void real_or_complex(const spectra& a, const F& f) {
    if (a.is_complex) f(view<ph::complex<Real>>(a));
    else f(view(a));
  }

  ph::framing<N> framing_;
};

}  // namespace phasor_torch
