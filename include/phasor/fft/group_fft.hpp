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

// Where a transform finds its points or leaves them: in each thread's fragment, or in order in the exchange buffer.
enum class held_in : unsigned char { registers, exchange };

// Stockham passes from `Pass` on. Butterfly b reads points b + r * butterflies, so the results need no reordering.
template <int Sign, held_in From, held_in To, int Pass = 0, class Design, class Block>
PHASOR_DETAIL_DEVICE void run_passes(const group<Design, Block>& g, point_fragment<Design>& z) {
  if constexpr (Pass < Design::passes) {
    constexpr int radix = Design::template radix<Pass>, span = Design::template span<Pass>;
    constexpr int butterflies = Design::points / radix, rounds = ceil_div(butterflies, Design::threads);
    constexpr bool first = Pass == 0, last = Pass == Design::passes - 1;
    const auto gapped = [](unsigned point) { return point + point / Design::gap_period * Design::gap; };
    const auto busy = [&](int round) {
      return (round + 1) * Design::threads <= butterflies || g.thread + round * Design::threads < butterflies;
    };

    complex<typename Design::real> u[rounds][radix];
    PHASOR_DETAIL_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const unsigned b = busy(round) ? g.thread + round * Design::threads : butterflies - 1;
      const auto* const in = g.exchange + (first ? b : gapped(b));
      const auto* const factors = g.twiddles + b % span;
      PHASOR_DETAIL_UNROLL
      for (int r = 0; r < radix; ++r) {
        if constexpr (first && From == held_in::registers) u[round][r] = z[round + rounds * r];
        else u[round][r] = in[r * (first ? butterflies : gapped(butterflies))];
        if (!first && r > 0) u[round][r] = twiddled<Sign>(u[round][r], factors[twiddle_index(span, r, 0)]);
      }
      dft<Sign>(u[round]);
    }

    if constexpr (last && To == held_in::registers) {
      PHASOR_DETAIL_UNROLL
      for (int slot = 0; slot < rounds * radix; ++slot) z[slot] = u[slot % rounds][slot / rounds];
    } else {
      g.sync();
      PHASOR_DETAIL_UNROLL
      for (int round = 0; round < rounds; ++round) {
        if (!busy(round)) continue;
        const unsigned b = g.thread + round * Design::threads, start = b / span * span * radix + b % span;
        auto* const out = g.exchange + (last ? start : gapped(start));
        PHASOR_DETAIL_UNROLL
        for (int r = 0; r < radix; ++r) out[r * (last || first ? span : gapped(span))] = u[round][r];
      }
      g.sync();
      run_passes<Sign, From, To, Pass + 1>(g, z);
    }
  }
}

// An unscaled transform. Ends that do not divide evenly among the threads go through the exchange buffer.
template <int Sign, held_in From, held_in To, class Design, class Block>
PHASOR_DETAIL_DEVICE void transform_points(const group<Design, Block>& g, point_fragment<Design>& z) {
  constexpr held_in start = Design::starts_in_registers ? From : held_in::exchange;
  constexpr held_in end = Design::ends_in_registers ? To : held_in::exchange;
  if constexpr (start != From) g.exchange_row(z);
  run_passes<Sign, start, end>(g, z);
  if constexpr (end != To) {
    const point_layout<Design> points{g.thread};
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < Design::points_per_thread; ++slot) z[slot] = *points.position(slot).in(g.exchange);
  }
}

template <int Sign, class Design, class Block>
PHASOR_DETAIL_DEVICE point_fragment<Design> group_fft(const group<Design, Block>& g, point_fragment<Design> z,
                                                      typename Design::real scale) {
  transform_points<Sign, held_in::registers, held_in::registers>(g, z);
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
  constexpr int count = Design::points_per_thread;
  constexpr bool shuffled = Design::mirrors_by_shuffle;
  point_fragment<Design> z;
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < count; ++slot) z[slot] = {x[2 * slot], x[2 * slot + 1]};
  transform_points<forward, held_in::registers, shuffled ? held_in::registers : held_in::exchange>(g, z);

  bin_fragment<Design> result;
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < bins::pairs; ++slot) {
    const place k = bins{g.thread}.position(slot), opposite = bins{g.thread}.position(bins::pairs + slot);
    mirrored_pair<typename Design::real> pair;
    if constexpr (shuffled) pair = {z[slot], g.mirror(g.thread == 0 ? z[(count - slot) % count] : z[count - 1 - slot])};
    else pair = {*k.in(g.exchange), *(slot == 0 && k == 0 ? k : opposite).in(g.exchange)};
    pair = untangled_pair<forward>(pair.low, pair.high, *k.in(g.twiddles + Design::points), scale / 2);
    result[slot] = pair.low;
    result[bins::pairs + slot] = pair.high;
  }
  if constexpr (bins::has_middle)
    result[bins::middle] = conj(shuffled ? z[count / 2] : g.exchange[Design::points / 2]) * scale;
  return result;
}

template <class Design, class Block>
PHASOR_DETAIL_DEVICE sample_fragment<Design> group_irfft(const group<Design, Block>& g, bin_fragment<Design> x,
                                                         typename Design::real scale) {
  using bins = bin_layout<Design>;
  constexpr int count = Design::points_per_thread;
  if (g.thread == 0) x[0].im = x[bins::pairs].im = 0;  // a real signal's DC and Nyquist bins are real
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < bins::pairs; ++slot) {
    const auto factor = *bins{g.thread}.position(slot).in(g.twiddles + Design::points);
    const auto pair = untangled_pair<inverse>(x[slot], x[bins::pairs + slot], factor, scale);
    x[slot] = pair.low;
    x[bins::pairs + slot] = pair.high;
  }
  if constexpr (bins::has_middle) x[bins::middle] = conj(x[bins::middle]) * (2 * scale);

  point_fragment<Design> z;
  if constexpr (Design::mirrors_by_shuffle) {
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < bins::pairs; ++slot) {
      z[slot] = x[slot];
      z[count - 1 - slot] = g.mirror(g.thread == 0 ? x[bins::pairs + slot + 1] : x[bins::pairs + slot]);
    }
    transform_points<inverse, held_in::registers, held_in::registers>(g, z);
  } else {
    g.exchange_row(x);
    transform_points<inverse, held_in::exchange, held_in::registers>(g, z);
  }
  return make_fragment<typename Design::real, sample_layout<Design>>(
      [&](int slot) { return slot % 2 == 0 ? z[slot / 2].re : z[slot / 2].im; });
}

}  // namespace phasor::detail
