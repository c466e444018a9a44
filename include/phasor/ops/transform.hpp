// fft, ifft, rfft and irfft along one axis, with NumPy's `n` and `norm`.
#pragma once
#include <cmath>
#include <phasor/core/host_math.hpp>
#include <phasor/expr/misuse.hpp>
#include <phasor/expr/view.hpp>
#include <phasor/fft/kind.hpp>
#include <phasor/kernels/density.hpp>
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/kernels/host_lookahead.hpp>
#include <phasor/kernels/prefetch.hpp>
#include <phasor/kernels/tile.hpp>
#include <phasor/ops/iota.hpp>
#include <phasor/ops/length.hpp>
#include <phasor/ops/map.hpp>

namespace phasor {

/// How a pair of transforms of length n is scaled, as in NumPy.
enum class fft_norm : unsigned char {
  backward,  ///< the inverse is divided by n
  ortho,     ///< both are divided by sqrt(n)
  forward,   ///< the forward transform is divided by n
};

namespace detail {

// ---- In the row kernel.

template <fft_kind Kind, class Design>
using input_layout =
    std::conditional_t<Kind == fft_kind::rfft, sample_layout<Design>,
                       std::conditional_t<Kind == fft_kind::irfft, bin_layout<Design>, point_layout<Design>>>;
template <fft_kind Kind, class Design>
using output_layout =
    std::conditional_t<Kind == fft_kind::rfft, bin_layout<Design>,
                       std::conditional_t<Kind == fft_kind::irfft, sample_layout<Design>, point_layout<Design>>>;

template <fft_kind Kind, class Design, class Operand>
struct transform_evaluator {
  using value_type = fft_output_t<Kind, typename Design::real>;
  using layout = output_layout<Kind, Design>;
  static constexpr bool uses_exchange = true;
  static constexpr const char* step_name = name_of(Kind);
  static constexpr index_t transform_length = Design::points * (is_real(Kind) ? 2 : 1);
  typename Design::real scale;
  int supplied;  // how many elements of each input row come from the operand; the rest are zero
  pack<Operand> operands;
};

// The first `supplied` elements of a row, then zeros.
template <class Input, class E, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<Input, Layout> load_padded(const E& e, const Row& row, const Layout& whole,
                                                         int supplied) {
  if constexpr (may_load_turned<E, Row, Layout>)
    if (supplied > 0 && turns_to_load(e, row, whole))
      return converted<Input, Layout>(load_turned(e, row, whole, supplied));
  if constexpr (column_layout<Layout>) {
    if (supplied == Layout::size) return converted<Input, Layout>(load_each(e, row.start, whole));
  } else {
    if (supplied == Layout::size && e.is_run(row.start, supplied))
      return converted<Input, Layout>(load_run(e, row.start, whole));
  }

  fragment<Input, Layout> input{};
  if (supplied == 0) return input;
  const clipped<Layout> start{unhoisted(whole), supplied};
  if (!column_layout<Layout> &&
      e.is_run(row.start, supplied)) {  // a short window: predicates cost less than clamped addresses
    const auto element = e.run(row.start);
    for_each_owned(start, [&](int slot, place position) { input[slot] = convert<Input>(element(position)); });
  } else {
    const auto part = load_each(e, row.start, start);
    for_each_owned(start, [&](int slot, place /*position*/) { input[slot] = convert<Input>(part[slot]); });
  }
  return input;
}

template <fft_kind Kind, class Design, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE auto fetch_fused(const transform_evaluator<Kind, Design, Operand>& e, const Row& row,
                                      const Layout& /*layout*/) {
  const auto& g = row.group;
  using Input = fft_input_t<Kind, typename Design::real>;
  using Output = fft_output_t<Kind, typename Design::real>;
  using Whole = input_layout<Kind, Design>;
  fragment<Input, Whole> input;
  if constexpr (fused<Operand>) input = converted<Input, Whole>(fetch(item<0>(e.operands), row, Whole{g.thread}));
  else input = load_padded<Input>(item<0>(e.operands), row, Whole{g.thread}, e.supplied);
  if constexpr (Kind == fft_kind::rfft) return converted<Output, Layout>(group_rfft(g, input, e.scale));
  else if constexpr (Kind == fft_kind::irfft) return converted<Output, Layout>(group_irfft(g, input, e.scale));
  else return converted<Output, Layout>(group_fft<(Kind == fft_kind::fft ? forward : inverse)>(g, input, e.scale));
}

template <fft_kind Kind, class Design, class Operand, class Group, int R>
PHASOR_DETAIL_DEVICE void prefetch(const transform_evaluator<Kind, Design, Operand>& e, const Group& g,
                                   const coords<R>& start, int /*count*/) {
  prefetch(item<0>(e.operands), g, along_row(start, -start[-1]), e.supplied);
}

template <fft_kind Kind, class Design, class Operand, int Axes, int R>
axis_set densest_axes(const transform_evaluator<Kind, Design, Operand>* e, const probe<Axes, R>& at) {
  return e->supplied > 0 ? densest_axes(&item<0>(e->operands), at) : 0;
}

// ---- Through a library, a tile at a time.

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

template <fft_kind Kind, class Real, class Operand, int Axes, int R>
axis_set densest_axes(const transform_input<Kind, Real, Operand>* e, const probe<Axes, R>& at) {
  return e->supplied > 0 ? densest_axes(&item<0>(e->operands), at) : 0;
}

// The host's FFT needs no bins mirrored, and no imaginary parts cleared.
template <fft_kind Kind, class Real, class Operand, int Rank, class V>
void evaluate_chunk(const transform_input<Kind, Real, Operand>& e, const host_chunk<Rank>& chunk, V* values) {
  evaluate_padded(item<0>(e.operands), chunk, e.supplied, values);
}

template <fft_kind Kind, class Real, class Operand, int Rank>
void follow_reads(lookahead& ahead, const transform_input<Kind, Real, Operand>& e, const coords<Rank>& first,
                  coords<Rank> last) {
  last[-1] = lesser(last[-1], e.supplied - 1);
  if (first[-1] < e.supplied) follow_reads(ahead, item<0>(e.operands), first, last);
}

// What a library's FFT left in a buffer, scaled. An array stored beforehand has a scale of 1.
template <fft_kind Kind, class Buffer, bool ByCufft>
struct transform_output {
  using value_type = typename Buffer::value_type;
  index_t n;
  precision_t<value_type> scale;
  pack<Buffer> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    return cleaned(item<0>(operands).at(position), position[-1]) * scale;
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return item<0>(operands).is_run(position, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [this, factor = scale, first = position[-1], from = item<0>(operands).run(position)](place offset) {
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

template <fft_kind Kind, class Buffer, bool ByCufft, int Axes, int R>
axis_set densest_axes(const transform_output<Kind, Buffer, ByCufft>* e, const probe<Axes, R>& at) {
  return densest_axes(&item<0>(e->operands), at);
}

template <fft_kind Kind, class Buffer>
inline constexpr bool is_elementwise<transform_output<Kind, Buffer, false>> = true;

// ---- The operation.

template <class Value>
using transform_precision_t = first_type_t<precision_t<Value>, double>;

// The length of E's rows, if a transform fixes it in the type; or else 0.
template <class E>
inline constexpr index_t fixed_row_length = 0;
template <class Op, class... Operands>
inline constexpr index_t fixed_row_length<node<Op, Operands...>> = [] {
  index_t length = 0;
  if constexpr (starts_frames<Op>) length = Op::fixed_extent;
  else if constexpr (elementwise<node<Op, Operands...>>) ((length = greater(length, fixed_row_length<Operands>)), ...);
  return length;
}();

// A real transform counts every other bin twice, for its conjugate.
struct scale_dc_and_nyquist : builtin_functor {
  static constexpr const char* name = "one-sided weights";
  index_t n;
  float factor;
  int unused = 0;  // in place of padding, since functors are compared by their bytes

  template <class Z>
  PHASOR_DETAIL_INLINE Z operator()(Z bin, index_t k) const {
    return bin * chosen<precision_t<Z>>((k == 0) | (2 * k == n), factor, 1);  // a branch would stop vectorising
  }
  template <int Nth, class G, class Y, class Z, class K>
  auto gradient(const G& g, const Y& /*y*/, const Z& /*bins*/, const K& k) const {
    return map_settled(*this, g, k);
  }
};

// `Axis` is fft_design's.
template <fft_kind Kind, index_t FixedLength, int Axis>
struct transform_op {
  static constexpr const char* name = name_of(Kind);
  static constexpr footprint needs{.axes = 1, .operands = reads::in_full, .result = gives::whole_result};
  template <class Value>
  using result = fft_output_t<Kind, transform_precision_t<Value>>;

  static constexpr bool starts_frames = true;
  static constexpr index_t fixed_extent = FixedLength == runtime_length ? 0 : output_extent(Kind, FixedLength);
  template <class Value, bool Fuses>
  using engine =
      std::conditional_t<Fuses && FixedLength != runtime_length,
                         fft_design<transform_precision_t<Value>, FixedLength / (is_real(Kind) ? 2 : 1), Axis>,
                         tiled_engine>;
  template <class Design>
  using operand_layout = input_layout<Kind, Design>;

  index_t n;
  double scale;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, output_extent(Kind, n));
  }
  bool operator==(const transform_op&) const = default;

  template <class Design, int FrameRank, class E, class Operand>
  transform_evaluator<Kind, Design, Operand> in_group(const E& e, const Operand& operand) const {
    return {static_cast<typename Design::real>(scale), static_cast<int>(supplied(e)), {{operand}}};
  }

  template <class Run, class E, int Rank, class V, class Operand>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Operand& operand) const {
    using Real = precision_t<V>;
    using Input = fft_input_t<Kind, Real>;
    const bool as_complex = runs_as_complex<Run::by_cufft>();
    const index_t width = as_complex ? n : input_extent(Kind, n), step = as_complex && Kind == fft_kind::rfft ? 2 : 1;
    coords<Rank> extents = to.extents;
    extents[-1] = width * step;
    strided<Input, Rank> input = run.template scratch<Input>(extents);
    if (step > 1) run.zero(input.data, sizeof(Input) * extents[-1]);  // the imaginary parts
    extents[-1] = width;
    input.strides[-1] = step;
    run.pointwise(destination<Rank, Input>{extents, {{input}}},
                  transform_input<Kind, Real, Operand>{n, supplied(e), {{operand}}});
    const fft_kind kind = !as_complex ? Kind : sign_of(Kind) == forward ? fft_kind::fft : fft_kind::ifft;
    run.template fft<Real>(kind, n, input.data, item<0>(to.arrays).data);
  }

  // How the library leaves a row in its buffer: `pitch` elements in all, with those that count `step` apart.
  template <bool ByCufft>
  void space_out(index_t& pitch, index_t& step) const {
    if (!runs_as_complex<ByCufft>()) return;
    step = Kind == fft_kind::irfft ? 2 : 1;
    pitch = step * n;
  }

  template <bool ByCufft, class Buffer>
  transform_output<Kind, Buffer, ByCufft> read_buffer(const Buffer& buffer, bool is_scaled) const {
    return {n, static_cast<precision_t<typename Buffer::value_type>>(is_scaled ? 1 : scale), {{buffer}}};
  }

  // The transform in the other direction, cut or padded to the operand's length. A fused kernel does that through
  // shared memory, so it is left out where the lengths are known to agree, or usually do.
  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    const auto whole = adjoint_of(g);
    if constexpr (FixedLength == runtime_length) return pad_to(whole, x.extent(-1));
    else if constexpr (fixed_row_length<X> == input_extent(Kind, FixedLength)) return whole;
    else if constexpr (sign_of(Kind) == forward) return pad_to(whole, x.extent(-1));
    else return either(whole.shape() == x.shape(), whole, pad_to(whole, x.extent(-1)));
  }

 private:
  template <class G>
  auto adjoint_of(const G& g) const {
    using Back = transform_op<opposite_of(Kind), FixedLength, Axis>;
    const auto k = counting_along<-1>(n / 2 + 1);
    if constexpr (Kind == fft_kind::rfft)
      return make_node(Back{n, scale / 2}, map_settled(scale_dc_and_nyquist{{}, n, 2}, g, k));
    else if constexpr (Kind == fft_kind::irfft)
      return map_settled(scale_dc_and_nyquist{{}, n, 0.5}, make_node(Back{n, 2 * scale}, g), k);
    else return make_node(Back{n, scale}, g);
  }

  template <class E>
  index_t supplied(const E& e) const {
    return lesser(operand_of(e).extent(-1), input_extent(Kind, n));
  }

  // At some lengths cuFFT packs two real rows into one complex transform, and a NaN in one spoils both (seen at 1103).
  // It does not say which, so only even, smooth lengths are trusted, and the others run as complex transforms.
  template <bool ByCufft>
  bool runs_as_complex() const {
    return ByCufft && is_real(Kind) && (n % 2 != 0 || !is_smooth(n));
  }
};

inline double scale_of(fft_kind kind, index_t n, fft_norm norm) {
  if (norm == fft_norm::ortho) return 1 / std::sqrt(static_cast<double>(n));
  return (norm == fft_norm::forward) == (sign_of(kind) == forward) ? 1 / static_cast<double>(n) : 1;
}

template <fft_kind Kind, int Axis, bool OfSeveral = false, class X, class Length>
auto transform(const X& x, Length length, fft_norm norm) {
  static_assert(number<value_of<X>>, "phasor: an FFT takes real or complex elements.");
  static_assert(Kind != fft_kind::rfft || !nonreal<value_of<X>>, "phasor: rfft takes real values, so use fft here.");
  constexpr int axis = axis_from_end<Axis, X::rank>();
  const auto n = static_cast<index_t>(length);
  require_at_least(1, n, name_of(Kind), "the transform length");
  constexpr bool plain = fixed_value<Length> == runtime_length || (axis == -1 && !OfSeveral);
  const transform_op<Kind, fixed_value<Length>, plain ? 0 : axis> op{n, scale_of(Kind, n, norm)};
  if constexpr (Kind == fft_kind::rfft && nonreal<value_of<X>>) return refused<X>::see_the_error_above;
  else return swapped<axis, -1>(make_node(op, swapped<axis, -1>(as_node(x))));
}

}  // namespace detail

/// The DFT along an axis, which is cut or zero-padded to `n` points. `n` is an integer, or `fixed<N>` to fuse. Throws
/// `shape_error` for an `n` below 1.
template <int Axis = -1, expression X, detail::transform_length Length>
auto fft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::fft, Axis>(x, n, norm);
}

/// The inverse DFT along an axis, which is cut or zero-padded to `n` points. `n` is an integer, or `fixed<N>` to fuse.
/// Throws `shape_error` for an `n` below 1.
template <int Axis = -1, expression X, detail::transform_length Length>
auto ifft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::ifft, Axis>(x, n, norm);
}

/// The first n / 2 + 1 bins of the DFT of real `x` along an axis, which is cut or zero-padded to `n` samples. `n` is an
/// integer, or `fixed<N>` to fuse. Throws `shape_error` for an `n` below 1.
template <int Axis = -1, expression X, detail::transform_length Length>
auto rfft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::rfft, Axis>(x, n, norm);
}

/// `n` real samples from n / 2 + 1 bins along an axis, ignoring the imaginary parts of DC and Nyquist. `n` is an
/// integer, or `fixed<N>` to fuse. Throws `shape_error` for an `n` below 1.
template <int Axis = -1, expression X, detail::transform_length Length>
auto irfft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::irfft, Axis>(x, n, norm);
}

/// The DFT along a whole axis, with a run-time length. Throws `shape_error` if the axis is empty.
template <int Axis = -1, expression X>
auto fft(const X& x, fft_norm norm = fft_norm::backward) {
  return fft<Axis>(x, x.extent(Axis), norm);
}

/// The inverse DFT along a whole axis, with a run-time length. Throws `shape_error` if the axis is empty.
template <int Axis = -1, expression X>
auto ifft(const X& x, fft_norm norm = fft_norm::backward) {
  return ifft<Axis>(x, x.extent(Axis), norm);
}

/// The n / 2 + 1 bins of a real axis of n samples, with a run-time length. Throws `shape_error` if the axis is empty.
template <int Axis = -1, expression X>
auto rfft(const X& x, fft_norm norm = fft_norm::backward) {
  return rfft<Axis>(x, x.extent(Axis), norm);
}

/// 2 * (bins - 1) real samples from an axis of bins, with a run-time length. Throws `shape_error` for fewer than 2
/// bins.
template <int Axis = -1, expression X>
auto irfft(const X& x, fft_norm norm = fft_norm::backward) {
  return irfft<Axis>(x, 2 * (x.extent(Axis) - 1), norm);
}

}  // namespace phasor
