// Complex and real FFTs of one row by one group, from fragments to fragments.
#pragma once
#include <phasor/fft/butterfly.hpp>
#include <phasor/fft/group.hpp>

namespace phasor::detail {

template <class Design>
using point_fragment = fragment<complex<typename Design::real>, point_layout<Design>>;
template <class Design>
using sample_fragment = fragment<typename Design::real, sample_layout<Design>>;
template <class Design>
using bin_fragment = fragment<complex<typename Design::real>, bin_layout<Design>>;

// Where a transform finds its points or leaves them: in registers, dealt out as in a point_layout or as a bin_layout
// wants them, or in order in the exchange buffer.
enum class held_in : unsigned char { registers, bin_registers, exchange };

// Butterfly b takes points b + r * butterflies, so the results need no reordering. The threads take the butterflies in
// rounds, and one that has none left repeats another's.
template <class Design, int Pass, held_in Spectrum>
struct stockham_pass {
  static constexpr bool is_first = Pass == 0, is_last = Pass == Design::passes - 1;
  static constexpr bool has_bins = is_last && Spectrum == held_in::bin_registers;
  static constexpr int radix = Design::template radix<Pass>, span = Design::template span<Pass>;
  static constexpr int butterflies = Design::points / radix, threads = has_bins ? Design::bin_threads : Design::threads;
  static constexpr int rounds = ceil_div(butterflies, threads);
  int thread;

  PHASOR_DETAIL_DEVICE bool owns(int round) const {
    if constexpr (has_bins) return bin_layout<Design>{thread}.is_holder();
    else return (round + 1) * threads <= butterflies || thread + round * threads < butterflies;
  }
  PHASOR_DETAIL_DEVICE unsigned butterfly(int round) const {
    if constexpr (has_bins) return bin_layout<Design>{thread}.seat(round) + round * threads;
    else return owns(round) ? thread + round * threads : butterflies - 1;
  }

  // Where a butterfly's points are in the exchange buffer, before the pass and after it.
  PHASOR_DETAIL_DEVICE place input(int round, int r) const { return at<Pass - 1>(butterfly(round), r * butterflies); }
  PHASOR_DETAIL_DEVICE place output(int round, int r) const {
    const unsigned b = butterfly(round);
    return at<Pass>(b / span * span * radix + b % span, r * span);
  }
  PHASOR_DETAIL_DEVICE place twiddle(int round, int r) const {
    return {static_cast<int>(butterfly(round) % span), twiddle_index(span, r, 0)};
  }

 private:
  template <int After>
  PHASOR_DETAIL_DEVICE static place at(unsigned start, int offset) {
    constexpr int gap = Design::template gap_after<After>, period = Design::gap_period;
    return {static_cast<int>(start + start / period * gap), offset + offset / period * gap};
  }
};

// An unscaled transform, from `in` or the exchange buffer to `out` or that buffer. The inverse undoes the forward
// passes, last first, so it finds the bins in the threads in which the forward transform leaves them.
template <int Sign, held_in From, held_in To, int Done = 0, class Design, class Block, class In, class Out>
PHASOR_DETAIL_DEVICE void run_passes(const group<Design, Block>& g, const In& in, Out& out) {
  if constexpr (Done < Design::passes) {
    using Pass = stockham_pass<Design, Sign == forward ? Done : Design::passes - 1 - Done, Sign == forward ? To : From>;
    constexpr int rounds = Pass::rounds, radix = Pass::radix;
    const Pass pass{g.thread};

    complex<typename Design::real> u[rounds][radix];
    const auto apply_twiddles = [&](int round) {
      PHASOR_DETAIL_UNROLL
      for (int r = 1; r < radix; ++r) u[round][r] = twiddled<Sign>(u[round][r], *pass.twiddle(round, r).in(g.twiddles));
    };
    PHASOR_DETAIL_UNROLL
    for (int round = 0; round < rounds; ++round) {
      PHASOR_DETAIL_UNROLL
      for (int r = 0; r < radix; ++r) {
        if constexpr (Done == 0 && From != held_in::exchange) u[round][r] = in[round + rounds * r];
        else u[round][r] = *(Sign == forward ? pass.input(round, r) : pass.output(round, r)).in(g.exchange);
      }
      if constexpr (Sign == forward && !Pass::is_first) apply_twiddles(round);
      dft<Sign>(u[round]);
    }

    if constexpr (Done == Design::passes - 1 && To != held_in::exchange) {
      PHASOR_DETAIL_UNROLL
      for (int slot = 0; slot < rounds * radix; ++slot) out[slot] = u[slot % rounds][slot / rounds];
    } else {
      g.sync();
      PHASOR_DETAIL_UNROLL
      for (int round = 0; round < rounds; ++round) {
        if (!pass.owns(round)) continue;
        // Before the barrier, a round trip would keep the forward transform's twiddles in registers for this.
        if constexpr (Sign == inverse && !Pass::is_first) apply_twiddles(round);
        PHASOR_DETAIL_UNROLL
        for (int r = 0; r < radix; ++r)
          *(Sign == forward ? pass.output(round, r) : pass.input(round, r)).in(g.exchange) = u[round][r];
      }
      g.sync();
      run_passes<Sign, From, To, Done + 1>(g, in, out);
    }
  }
}

// An end of a transform that does not divide evenly among the threads goes through the exchange buffer.
template <class Design>
struct transform_ends {
  static constexpr held_in signal = Design::starts_in_registers ? held_in::registers : held_in::exchange;
  static constexpr held_in spectrum = Design::ends_in_registers ? held_in::registers : held_in::exchange;
  static constexpr held_in bins = Design::keeps_bins ? held_in::bin_registers : held_in::exchange;
};

template <class Design, class Block>
PHASOR_DETAIL_DEVICE point_fragment<Design> points_in_exchange(const group<Design, Block>& g) {
  const point_layout<Design> points{g.thread};
  return make_fragment<complex<typename Design::real>, point_layout<Design>>(
      [&](int slot) { return *points.position(slot).in(g.exchange); });
}

template <int Sign, class Design, class Block>
PHASOR_DETAIL_DEVICE point_fragment<Design> group_fft(const group<Design, Block>& g, point_fragment<Design> z,
                                                      typename Design::real scale) {
  using ends = transform_ends<Design>;
  constexpr held_in from = Sign == forward ? ends::signal : ends::spectrum;
  constexpr held_in to = Sign == forward ? ends::spectrum : ends::signal;
  if constexpr (from == held_in::exchange) g.exchange_row(z);
  run_passes<Sign, from, to>(g, z, z);
  if constexpr (to == held_in::exchange) z = points_in_exchange(g);
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < Design::points_per_thread; ++slot) z[slot] = z[slot] * scale;
  return z;
}

// Point M - k is in the mirror thread, `count - 1 - s` slots in when k is s slots in; thread 0 is its own mirror, one
// slot further on.
template <class Design, class Block>
PHASOR_DETAIL_DEVICE bin_fragment<Design> group_rfft(const group<Design, Block>& g, const sample_fragment<Design>& x,
                                                     typename Design::real scale) {
  using bins = bin_layout<Design>;
  using ends = transform_ends<Design>;
  constexpr int count = 2 * bins::pairs;
  [[maybe_unused]] const bool is_first = bins{g.thread}.acting_thread() == 0;
  point_fragment<Design> packed;
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < Design::points_per_thread; ++slot) packed[slot] = {x[2 * slot], x[2 * slot + 1]};
  if constexpr (!Design::starts_in_registers) g.exchange_row(packed);
  complex<typename Design::real> z[count];
  run_passes<forward, ends::signal, ends::bins>(g, packed, z);

  bin_fragment<Design> result;
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < bins::pairs; ++slot) {
    const place k = bins{g.thread}.position(slot), opposite = bins{g.thread}.position(bins::pairs + slot);
    mirrored_pair<typename Design::real> pair;
    if constexpr (Design::keeps_bins)
      pair = {z[slot], g.mirror(is_first ? z[(count - slot) % count] : z[count - 1 - slot])};
    else pair = {*k.in(g.exchange), *(slot == 0 && k == 0 ? k : opposite).in(g.exchange)};
    pair = untangled_pair<forward>(pair.low, pair.high, *k.in(g.twiddles + Design::points), scale / 2);
    result[slot] = pair.low;
    result[bins::pairs + slot] = pair.high;
  }
  if constexpr (bins::has_middle)
    result[bins::middle] = conj(Design::keeps_bins ? z[count / 2] : g.exchange[Design::points / 2]) * scale;
  return result;
}

template <class Design, class Block>
PHASOR_DETAIL_DEVICE sample_fragment<Design> group_irfft(const group<Design, Block>& g, bin_fragment<Design> x,
                                                         typename Design::real scale) {
  using bins = bin_layout<Design>;
  using ends = transform_ends<Design>;
  constexpr int count = 2 * bins::pairs;
  [[maybe_unused]] const bool is_first = bins{g.thread}.acting_thread() == 0;
  // With no shuffle between them, a round trip would keep the forward transform's factors in registers, and spill.
  const bins factors = Design::mirrors_in_thread ? unhoisted(bins{g.thread}) : bins{g.thread};
  if (is_first) x[0].im = x[bins::pairs].im = 0;  // a real signal's DC and Nyquist bins are real
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < bins::pairs; ++slot) {
    const auto factor = *factors.position(slot).in(g.twiddles + Design::points);
    const auto pair = untangled_pair<inverse>(x[slot], x[bins::pairs + slot], factor, scale);
    x[slot] = pair.low;
    x[bins::pairs + slot] = pair.high;
  }
  if constexpr (bins::has_middle) x[bins::middle] = conj(x[bins::middle]) * (2 * scale);

  complex<typename Design::real> z[count];
  if constexpr (Design::keeps_bins) {
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < bins::pairs; ++slot) {
      z[slot] = x[slot];
      z[count - 1 - slot] = g.mirror(is_first ? x[bins::pairs + slot + 1] : x[bins::pairs + slot]);
    }
  } else {
    g.exchange_row(x);
  }
  point_fragment<Design> packed;
  run_passes<inverse, ends::bins, ends::signal>(g, z, packed);
  if constexpr (!Design::starts_in_registers) packed = points_in_exchange(g);
  return make_fragment<typename Design::real, sample_layout<Design>>(
      [&](int slot) { return slot % 2 == 0 ? packed[slot / 2].re : packed[slot / 2].im; });
}

}  // namespace phasor::detail
