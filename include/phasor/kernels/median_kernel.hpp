// The medians of long lines. A block takes a few adjacent lines, and its threads bisect each of them together. They
// keep their share of the values in registers, so a line is read once, but for any part that does not fit there.
#pragma once
#include <phasor/fft/group.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/selection.hpp>

namespace phasor::detail {

template <class Real, int Rank>
struct median_kernel {
  static constexpr const char* name = "median";
  static constexpr int block_threads = 256, blocks_per_sm = 2, rank = Rank;
  static constexpr int warps = block_threads / warp_size, held = 32;  // values in each thread

  destination<Rank, Real> to;
  strided<const Real, Rank> from;
  index_t stride, lines;
  int length;
  int line_bits = 0;  // adjacent threads take adjacent lines, of which a block has 2^line_bits

  median_kernel(const destination<Rank, Real>& medians, const strided<const Real, Rank>& values, int axis, int count)
      : to{medians},
        from{values},
        stride{values.strides[axis]},
        lines{row_count(medians.extents) * medians.extents[-1]},
        length{count} {
    // As many lines as fit in registers, and of columns at least a 32-byte sector's worth.
    const auto wanted = greater<index_t>(block_threads * held / length, stride == 1 ? 1 : 32 / sizeof(Real));
    while (2 << line_bits <= lesser<index_t>(lesser(wanted, ceil_pow2(lines)), warp_size)) ++line_bits;
  }

  index_t blocks() const { return ceil_div(lines, index_t{1} << line_bits); }
  int shared_bytes() const { return static_cast<int>(sizeof(tally<Real>)) * warps << line_bits; }

  // Threads past the last line repeat it and write nothing, which keeps the block together.
  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int in_block = block.thread() & ((1 << line_bits) - 1), part = block.thread() >> line_bits;
    PHASOR_DETAIL_ROLLED
    for (index_t first = block.index() << line_bits; first < lines; first += block.count() << line_bits) {
      const coords<Rank> start = position_of_element(lesser(first + in_block, lines - 1), to.extents);
      const Real median = median_of(find_middle(block, from.address(start), part), length);
      if (part == 0 && first + in_block < lines) to.store(start, median);
    }
  }

 private:
  template <class Block>
  PHASOR_DETAIL_DEVICE in_order<Real> find_middle(const Block& block, const Real* line, int part) const {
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

    bisection<Real> search{length / 2, total_of_line(block, surveyed)};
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
