// A transform that is not fused: the executor's FFT runs on a tile of rows, and the result is read like memory.
#pragma once
#include <phasor/core/complex_math.hpp>
#include <phasor/fft/kind.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

// How a buffer holds a row: `width` elements, `step` apart, and `pitch` from one row to the next.
struct row_format {
  index_t width, step, pitch;
};

// The rows from `first` on of an array whose other axes have the given extents.
template <class T, int Rank>
strided<T, Rank> tile_of(T* data, coords<Rank> extents, const row_format& format, index_t first) {
  extents[-1] = format.pitch;
  coords<Rank> strides = packed_strides(extents);
  strides[-1] = format.width == 1 ? 0 : format.step;
  return {data, strides, -first * format.pitch};
}

// The operand, cut or padded with zeros to the transform's length. Past an irfft's last bin come the conjugate bins.
template <fft_kind Kind, class Real, class Operand>
struct transform_input {
  using value_type = fft_input_t<Kind, Real>;
  index_t n, supplied;
  pack<Operand> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    coords<R> source = position;
    const bool mirrored = Kind == fft_kind::irfft && 2 * position[-1] > n;
    if (mirrored) source[-1] = n - position[-1];
    if (source[-1] >= supplied) return {};
    const value_type value = accepted(item<0>(operands).at(source), source[-1]);
    if constexpr (Kind == fft_kind::irfft) return mirrored ? conj(value) : value;
    else return value;
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return position[-1] + count <= supplied && item<0>(operands).is_run(position, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [this, first = position[-1], from = item<0>(operands).run(position)](place offset) {
      return accepted(from(offset), first + offset);
    };
  }

  // cuFFT does not reliably ignore the imaginary parts of the DC and Nyquist bins.
  PHASOR_DETAIL_INLINE value_type accepted(typename Operand::value_type value, index_t index) const {
    auto input = convert<value_type>(value);
    if constexpr (Kind == fft_kind::irfft)
      if (index == 0 || 2 * index == n) input.im = 0;
    return input;
  }
};

// Rank is that of the rows being tiled, which a transform of lower rank is broadcast to.
template <fft_kind Kind, class Real, int Rank, class Operand, bool ByCufft>
struct tile_evaluator {
  using value_type = fft_output_t<Kind, Real>;
  using real = Real;
  static constexpr fft_kind tiled_kind = Kind;
  index_t n;
  Real scale;
  int buffer;     // which of the stage's buffers holds the result
  bool repeated;  // an equal transform earlier in the tree fills that buffer
  memory_evaluator<value_type, Rank> result;
  pack<transform_input<Kind, Real, Operand>> operands;
  bool as_complex = false;  // a real transform that runs as a complex one of the same length

  fft_kind library_kind() const {
    return !as_complex ? Kind : sign_of(Kind) == forward ? fft_kind::fft : fft_kind::ifft;
  }

  row_format input_format() const {
    if (as_complex) return Kind == fft_kind::rfft ? row_format{n, 2, 2 * n} : row_format{n, 1, n};
    return {input_extent(Kind, n), 1, input_extent(Kind, n)};
  }
  row_format output_format() const {
    if (as_complex) return Kind == fft_kind::irfft ? row_format{n, 2, 2 * n} : row_format{n / 2 + 1, 1, n};
    return {output_extent(Kind, n), 1, output_extent(Kind, n)};
  }

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    return cleaned(result.at(position), position[-1]) * scale;
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return result.is_run(position, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [this, factor = scale, first = position[-1], from = result.run(position)](place offset) {
      return cleaned(from(offset), first + offset) * factor;
    };
  }

  // cuFFT can leave -0 or a rounding error in the imaginary parts of the DC and Nyquist bins, which turns their phase.
  PHASOR_DETAIL_INLINE value_type cleaned(value_type value, [[maybe_unused]] index_t index) const {
    if constexpr (Kind == fft_kind::rfft && ByCufft)
      if (index == 0 || 2 * index == n) value.im = 0;
    return value;
  }
};

// Rows that are worked out once for each tile: a reduction's results, or what a filter reads.
template <class V, int Rank, class Source>
struct buffered_evaluator : memory_evaluator<V, Rank> {
  index_t width;
  int buffer;
  bool repeated;
  pack<Source> operands;

  row_format output_format() const { return {width, 1, width}; }
};

template <class E>
concept has_buffer = requires(E e) { e.buffer; };
template <class E>
concept tiled = requires { E::tiled_kind; };

}  // namespace phasor::detail
