// Finding the value of a given rank in very long lines, a digit of its key at a time. A pass only counts, so any number
// of blocks can share a line, and it is read once for each byte of its type.
#pragma once
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/kernels/median_kernel.hpp>

namespace phasor::detail {

// Looks for the value that is wanted and the one before it. It starts as all zeros.
template <class Real>
struct digit_search {
  using keys = order_keys<Real>;
  static constexpr int passes = sizeof(Real), digits = 256;
  static constexpr int of_nans = 2 * digits, of_others = of_nans + 1, bins = of_others + 1;

  typename keys::key known[2];  // the leading digits of each
  int passed[2];                // how many values have lesser ones
  int nans;

  // The second has bins of its own once the two have parted.
  PHASOR_DETAIL_INLINE int bin_of(Real value, int pass) const {
    const auto key = keys::of(value), leading = key >> 8 * (passes - 1 - pass);
    const int digit = static_cast<int>(leading % digits);
    const int bin = leading / digits == known[0] ? digit : leading / digits == known[1] ? digits + digit : of_others;
    return keys::is_nan(key) ? of_nans : bin;
  }

  // Takes the next digits from the counts of a pass, and says how many values have those of either.
  PHASOR_DETAIL_INLINE int narrow(const int* counts, int below) {
    nans = counts[of_nans];
    const int* const second = counts + (known[0] == known[1] ? 0 : digits);
    const int first_count = take_digit(counts, greater(below - 1, 0), known[0], passed[0]);
    const int second_count = take_digit(second, below, known[1], passed[1]);
    return known[0] == known[1] ? first_count : first_count + second_count;
  }

  PHASOR_DETAIL_INLINE in_order<Real> result() const {
    if (nans > 0) return {order_of<Real>::unordered, order_of<Real>::unordered};
    return {keys::value(known[0]), keys::value(known[1])};
  }

 private:
  PHASOR_DETAIL_INLINE static int take_digit(const int* counts, int rank, typename keys::key& leading,
                                             int& lesser_values) {
    constexpr int leap = 16;
    int digit = 0;
    for (; digit + leap < digits; digit += leap) {
      int together = 0;
      for (int i = 0; i < leap; ++i) together += counts[digit + i];
      if (lesser_values + together > rank) break;
      lesser_values += together;
    }
    while (digit + 1 < digits && lesser_values + counts[digit] <= rank) lesser_values += counts[digit++];
    leading = leading * digits + digit;
    return counts[digit];
  }
};

// ---- On a GPU, each pass is two kernels. They have a search and its counts in scratch for each line.

template <class Real>
struct line_counts {
  digit_search<Real> search;
  int counts[digit_search<Real>::bins];
};

template <class Lines>
struct selection_pass : Lines {
  using search_type = digit_search<typename Lines::real>;
  static constexpr int block_threads = 256, blocks_per_sm = 4, bins = search_type::bins;
  line_counts<typename Lines::real>* states;  // from that of the first line on
  int pass;
};

// A block counts a span of a few adjacent lines in shared memory, and adds that to their counts.
template <class Lines>
struct histogram_kernel : selection_pass<Lines> {
  using selection_pass<Lines>::block_threads, selection_pass<Lines>::bins, Lines::length;
  static constexpr const char* name = "histogram";
  static constexpr int in_flight = 8;  // loads
  int line_bits = this->bits_of_lines(1), span = line_bits == 0 ? 8192 : 4096;
  index_t lines = this->end - this->first, groups = ceil_div(lines, index_t{1} << line_bits);

  PHASOR_DETAIL_INLINE index_t blocks() const { return groups * ceil_div(length, span); }
  int shared_bytes() const { return static_cast<int>(sizeof(int)) * bins << line_bits; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    auto* const counts = reinterpret_cast<int*>(block.shared());
    const int in_block = block.thread() & ((1 << line_bits) - 1);
    PHASOR_DETAIL_ROLLED
    for (index_t index = block.index(); index < blocks(); index += block.count()) {
      const index_t base = index % groups << line_bits;
      for (int i = block.thread(); i < bins << line_bits; i += block_threads) counts[i] = 0;
      block.sync({});
      if (base + in_block < lines)
        count(block, base + in_block, static_cast<int>(index / groups) * span, counts + in_block * bins);
      block.sync({});
      for (int i = block.thread(); i < bins << line_bits; i += block_threads)
        if (counts[i] > 0) block.add_atomically(&this->states[base + i / bins].counts[i % bins], counts[i]);
    }
  }

 private:
  template <class Block>
  PHASOR_DETAIL_DEVICE void count(const Block& block, index_t line, int begin, int* counts) const {
    const auto search = this->states[line].search;
    const auto* const values = this->from.address(this->start_of(this->first + line));
    const int parts = block_threads >> line_bits, stop = lesser(begin + span, length);
    PHASOR_DETAIL_ROLLED
    for (int i = begin + (block.thread() >> line_bits); i < stop; i += in_flight * parts) {
      typename Lines::real loaded[in_flight];
      PHASOR_DETAIL_UNROLL
      for (int slot = 0; slot < in_flight; ++slot)
        loaded[slot] = values[lesser(i + slot * parts, stop - 1) * this->stride];
      PHASOR_DETAIL_UNROLL
      for (int slot = 0; slot < in_flight; ++slot) {
        const int bin = search.bin_of(loaded[slot], this->pass);
        if (i + slot * parts < stop && bin != search.of_others) block.add_atomically(counts + bin, 1);
      }
    }
  }
};

// A block takes a line's counts, clears them for the next pass, and narrows its search.
template <class Lines>
struct narrowing_kernel : selection_pass<Lines> {
  using selection_pass<Lines>::block_threads, selection_pass<Lines>::bins;
  static constexpr const char* name = "radix selection";

  index_t blocks() const { return this->end - this->first; }
  static int shared_bytes() { return sizeof(int) * bins; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    auto* const counts = reinterpret_cast<int*>(block.shared());
    auto& state = this->states[block.index()];
    for (int i = block.thread(); i < bins; i += block_threads) counts[i] = state.counts[i], state.counts[i] = 0;
    block.sync({});
    if (block.thread() > 0) return;
    auto search = state.search;
    search.narrow(counts, this->statistic.below);
    state.search = search;
    if (this->pass + 1 == search.passes) this->finish(this->start_of(this->first + block.index()), search.result());
  }
};

// ---- On the host, a thread takes a line.

// Calls f(value, bin) for each value. The bins are found a chunk at a time, in vectors.
template <class Real, class F>
void for_each_bin(const digit_search<Real>& search, int pass, const Real* values, index_t stride, int count,
                  const F& f) {
  constexpr int chunk = 512;
  Real adjacent[chunk];
  int bins[chunk];
  for (int done = 0; done < count; done += chunk) {
    const int size = lesser(count - done, chunk);
    for (int i = 0; i < size && stride != 1; ++i) adjacent[i] = values[(done + i) * stride];
    const Real* const from = stride == 1 ? values + done : adjacent;
    for_each_index(size, [search, pass, from, to = &bins[0]](index_t i) { to[i] = search.bin_of(from[i], pass); });
    for (int i = 0; i < size; ++i) f(from[i], bins[i]);
  }
}

// Once the values that are still in question are few enough, it goes on with a copy of them.
template <class Real>
in_order<Real> selected(const Real* values, index_t stride, int count, int below) {
  using search_type = digit_search<Real>;
  constexpr int most_held = 4096, few = 8;
  Real held[most_held + 1];
  search_type search{};
  for (int pass = 0;; ++pass) {
    int counts[search_type::bins]{}, kept = 0;
    for_each_bin(search, pass, values, stride, count, [&](Real /*value*/, int bin) { ++counts[bin]; });
    const int left = search.narrow(counts, below);
    if (search.nans > 0 || pass + 1 == search_type::passes) return search.result();
    if (left > most_held) continue;
    for_each_bin(search, pass + 1, values, stride, count,
                 [&](Real value, int bin) { held[kept] = value, kept += bin != search_type::of_others; });
    if (left <= few) return bisected<Real>(below - search.passed[0], held, 0, left);
    values = held, stride = 1, count = left;
  }
}

template <class Lines>
struct selection_loop : Lines {
  index_t tasks() const { return ceil_div(this->end - this->first, lines_in_task()); }
  static constexpr std::size_t work_bytes() { return 0; }

  void operator()(index_t task, std::byte* /*work*/) const {
    const index_t begin = this->first + task * lines_in_task();
    for (index_t line = begin; line < lesser(begin + lines_in_task(), this->end); ++line) {
      const coords<Lines::rank> start = this->start_of(line);
      this->finish(start, selected(this->from.address(start), this->stride, this->length, this->statistic.below));
    }
  }

 private:
  index_t lines_in_task() const { return ceil_div<index_t>(1 << 15, this->length); }
};

// ---- Choosing among them. `run` is as in passes.hpp.

template <class Run, class Lines>
void select_in_passes(Run& run, const Lines& lines) {
  using Real = typename Lines::real;
  if constexpr (!std::remove_pointer_t<decltype(run.worker)>::fuses) {
    if (run.worker) run.worker->run(selection_loop<Lines>{lines});
  } else if (const median_kernel<Lines> in_one_block{lines}; in_one_block.suits_length()) {
    if (run.worker) run.worker->run(in_one_block);
  } else {
    const auto scratch = run.template scratch<line_counts<Real>>(lines.to.extents);
    if (!run.worker) return;
    line_counts<Real>* const states = scratch.data + (scratch.origin + lines.first);
    run.worker->zero(states, sizeof *states * (lines.end - lines.first));
    for (int pass = 0; pass < digit_search<Real>::passes; ++pass) {
      run.worker->run(histogram_kernel<Lines>{{lines, states, pass}});
      run.worker->run(narrowing_kernel<Lines>{{lines, states, pass}});
    }
  }
}

}  // namespace phasor::detail
