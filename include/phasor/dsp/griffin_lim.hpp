// Griffin and Lim's search for a signal with given STFT magnitudes, with the momentum of Perraudin, Balazs and
// Sondergaard.
#pragma once

#include <phasor/dsp/stft.hpp>
#include <phasor/math/random.hpp>
#include <phasor/ops/dual_functions.hpp>

namespace phasor {

/// The options of `griffin_lim`, with librosa's defaults. Fields are only ever appended.
struct griffin_lim_options {
  index_t iterations = 32;          ///< each is one STFT and one inverse
  double momentum = 0.99;           ///< from 0, the original algorithm, to 1
  std::optional<index_t> length{};  ///< the samples in the result; by default, what `istft` gives
  std::uint64_t seed = 0;           ///< of the random initial phases, unless phases are given
};

namespace detail {

// A bin with its own phase and another's magnitude. As in torchaudio, one fainter than 1e-16 fades to nothing.
struct with_magnitude : builtin_functor {
  static constexpr const char* name = "griffin_lim";
  static constexpr bool takes_duals = true;

  template <class Real>
  PHASOR_DETAIL_INLINE complex<Real> operator()(complex<Real> bin, Real magnitude) const {
    const Real power = phasor::abs2(bin) + Real(1e-32);
#ifdef __CUDA_ARCH__
    return bin * (magnitude * rsqrt(power));
#else
    return bin * (magnitude / std::sqrt(power));
#endif
  }
};

// What `istft` gives, unless padding would add frames to that.
template <index_t N>
index_t length_with(const framing<N>& by, index_t frames) {
  const index_t samples = by.samples(frames);
  return by.frames(samples) == frames ? samples : frames * by.hop() - 2 * framing_access::plan(by).margin();
}

}  // namespace detail

/// One lazy iteration of fast Griffin-Lim: the estimate [..., samples] that follows `signal`, which followed
/// `previous`, for the target `magnitude` [..., frames, bins]. The STFT is linear, so the momentum is applied to
/// samples and no spectrum is stored.
///
/// Throws `shape_error` if the signal has another number of frames, and `argument_error` for a momentum outside 0 to 1.
template <expression Magnitude, expression Signal, expression Previous, index_t N>
auto griffin_lim_step(const Magnitude& magnitude, const Signal& signal, const Previous& previous, const framing<N>& by,
                      double momentum = 0.99) {
  using namespace detail;
  require_within(0, 1, momentum, "griffin_lim", "the momentum");
  const index_t length = signal.extent(-1);
  if (by.frames(length) != magnitude.extent(-2))
    fail<shape_error>({"griffin_lim: a signal of ", length, " samples has ", by.frames(length),
                       " frames, unlike magnitudes of shape ", magnitude.shape()});
  const auto spectrum = stft(signal - momentum / (1 + momentum) * previous, by);
  return istft(map(with_magnitude{}, spectrum, cast<real_t<Signal>>(magnitude)), by, length);
}

/// Reconstructs a signal from STFT magnitudes and initial phases in radians, each [..., frames, bins], as a new tensor
/// [..., samples]. It does not wait for the executor.
///
/// Throws `shape_error` for negative iterations or a length with another number of frames, `argument_error` for a
/// momentum outside 0 to 1, and otherwise what `istft` and `assign` would.
template <executor Executor, expression Magnitude, expression Phase, index_t N>
auto griffin_lim(const Executor& ex, const Magnitude& magnitude, const Phase& phase, const framing<N>& by,
                 const griffin_lim_options& options = {}) {
  using namespace detail;
  using Real = real_t<Magnitude>;
  static_assert(std::floating_point<value_of<Magnitude>>, "phasor: griffin_lim takes real magnitudes.");
  require_at_least(0, options.iterations, "griffin_lim", "the number of iterations");

  backend<Executor> lender{ex};
  const auto borrowed = [&](const auto& extents) {
    auto leaf = scratch_leaf<Real>(lender, extents);
    leaf.op.space = Executor::space;
    return leaf;
  };
  const auto target = [&] {  // every iteration reads it
    if constexpr (memory_leaf<node_of<Magnitude>>) {
      return as_node(magnitude);
    } else {
      const auto stored = borrowed(magnitude.shape());
      assign(ex, stored, magnitude);
      return stored;
    }
  }();

  // Three signals take turns, in such an order that the last one written is the result.
  const auto start =
      istft(target * exp(j * cast<Real>(phase)), by, options.length.value_or(length_with(by, magnitude.extent(-2))));
  const tensor<Real, decltype(start)::rank> result{ex, start.shape()};
  const node_of<decltype(result)> signals[] = {as_node(result), borrowed(start.shape()), borrowed(start.shape())};
  const auto after = [&](index_t iteration) { return signals[(options.iterations - iteration) % 3]; };
  griffin_lim_step(target, result, result, by, options.momentum);  // refuses bad options, even with no iterations
  assign(ex, after(0), start);
  for (index_t i = 0; i < options.iterations; ++i)
    assign(ex, after(i + 1),
           griffin_lim_step(target, after(i), after(greater<index_t>(i - 1, 0)), by, i == 0 ? 0 : options.momentum));
  return result;
}

/// Reconstructs a signal from STFT magnitudes [..., frames, bins] and random initial phases, as a new tensor
/// [..., samples]. It does not wait for the executor, and throws as the overload with phases does.
template <executor Executor, expression Magnitude, index_t N>
auto griffin_lim(const Executor& ex, const Magnitude& magnitude, const framing<N>& by,
                 const griffin_lim_options& options = {}) {
  const auto turns = random_uniform<real_t<Magnitude>>(magnitude.shape(), options.seed);
  return griffin_lim(ex, magnitude, turns * 6.283185307179586, by, options);
}

}  // namespace phasor
