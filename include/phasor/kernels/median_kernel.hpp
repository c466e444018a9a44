// Medians and quantiles of long lines. A block takes a few adjacent lines, and its threads bisect each together. They
// keep their share of the values in registers, so a line is read once, but for any part that does not fit there.
#pragma once
#include <phasor/fft/group.hpp>
#include <phasor/kernels/selection.hpp>

namespace phasor::detail {

template <class Lines>
struct median_kernel : Lines {
  using Real = typename Lines::real;
  using Lines::end, Lines::length, Lines::stride;
  static constexpr int block_threads = 256, blocks_per_sm = 2;
  static constexpr int warps = block_threads / warp_size, held = 32;  // values in each thread

  int line_bits;

  explicit median_kernel(const Lines& lines)
      : Lines{lines}, line_bits{lines.bits_of_lines(block_threads * held / length)} {}

  // Beyond this, most of a line would be read again for each pivot.
  bool suits_length() const { return length <= 2 * held * (block_threads >> line_bits); }

  index_t blocks() const { return ceil_div(end - this->first, index_t{1} << line_bits); }
  int shared_bytes() const { return static_cast<int>(sizeof(tally<Real>)) * warps << line_bits; }

  // Threads past the last line repeat it and write nothing, which keeps the block together.
  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int in_block = block.thread() & ((1 << line_bits) - 1), part = block.thread() >> line_bits;
    PHASOR_DETAIL_ROLLED
    for (index_t base = this->first + (block.index() << line_bits); base < end; base += block.count() << line_bits) {
      const coords<Lines::rank> start = this->start_of(lesser(base + in_block, end - 1));
      const in_order<Real> found = find(block, this->from.address(start), part);
      if (part == 0 && base + in_block < end) this->finish(start, found);
    }
  }

 private:
  template <class Block>
  PHASOR_DETAIL_DEVICE in_order<Real> find(const Block& block, const Real* line, int part) const {
    const int parts = block_threads >> line_bits;
    const auto for_each_unheld = [&](const auto& f) {
      for (int i = part + held * parts; i < length; i += parts) f(line[i * stride]);
    };

    Real values[held];
    tally<Real> surveyed;
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < held; ++slot) {
      const int i = part + slot * parts;
      values[slot] = i < length ? line[i * stride] : order_of<Real>::highest;  // which is above every pivot
    }
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < held; ++slot)
      if (part + slot * parts < length) surveyed.survey(values[slot]);
    for_each_unheld([&](Real value) { surveyed.survey(value); });

    bisection<Real> search{this->statistic.below, total_of_line(block, surveyed)};
    PHASOR_DETAIL_ROLLED
    while (holds_for_any_line(block, search.is_open())) {
      const Real pivot = search.pivot();
      tally<Real> compared;
      PHASOR_DETAIL_UNROLL
      for (const Real value : values) compared.compare(value, pivot);
      for_each_unheld([&](Real value) { compared.compare(value, pivot); });
      compared = total_of_line(block, compared);
      if (search.is_open()) search.narrow(compared);
    }
    return search.result();
  }

  // Over the lanes that share the line, and then over the warps. Each of its threads gets the same bits.
  template <class Block>
  PHASOR_DETAIL_DEVICE tally<Real> total_of_line(const Block& block, tally<Real> own) const {
    const int lane = block.thread() % warp_size, per_block = 1 << line_bits;
    for (int distance = per_block; distance < warp_size; distance *= 2) own = own + block.shuffle(own, lane ^ distance);
    auto* const of_warps = reinterpret_cast<tally<Real>*>(block.shared()) + (lane & (per_block - 1));
    block.sync({});
    if (lane < per_block) of_warps[block.thread() / warp_size * per_block] = own;
    block.sync({});
    tally<Real> total = of_warps[0];
    PHASOR_DETAIL_UNROLL
    for (int warp = 1; warp < warps; ++warp) total = total + of_warps[warp * per_block];
    return total;
  }

  // Every warp has all of the block's lines, so they agree without a barrier.
  template <class Block>
  PHASOR_DETAIL_DEVICE bool holds_for_any_line(const Block& block, int condition) const {
    const int lane = block.thread() % warp_size;
    for (int distance = 1; distance < 1 << line_bits; distance *= 2)
      condition |= block.shuffle(condition, lane ^ distance);
    return condition != 0;
  }
};

}  // namespace phasor::detail
