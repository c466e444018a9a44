// Sorts rows that fit in shared memory, as many to a block as there are threads for. Each thread sorts a few entries in
// registers, and then makes the same share of each merge, so a row is read once and written once.
#pragma once
#include <phasor/fft/group.hpp>
#include <phasor/kernels/density.hpp>
#include <phasor/kernels/sort_entry.hpp>

namespace phasor::detail {

template <class Rows>
struct merge_sort_kernel : Rows {
  using coding = typename Rows::coding;
  using entry = typename coding::entry;
  using Rows::length, Rows::rank;
  static constexpr const char* name = "merge sort";
  static constexpr int block_threads = 256, blocks_per_sm = 2;
  static constexpr int held = 9;  // entries in each thread: odd, to keep clear of bank conflicts
  static constexpr int longest = block_threads * held;

  int parts, per_block;  // threads for a row, and rows in a block
  bool reads_across, writes_across;

  explicit merge_sort_kernel(const Rows& all)
      : Rows{all}, parts{ceil_div(length, held)}, per_block{block_threads / parts} {
    coords<rank> extents = all.to.extents;
    extents[-1] = length;
    reads_across = densest_axes(&all.source, probe_within(extents)) > axis_bit(-1);
    writes_across = densest_axes(all.to) > axis_bit(-1);
  }

  index_t blocks() const { return ceil_div<index_t>(this->rows, per_block); }
  int shared_bytes() const { return static_cast<int>(sizeof(entry)) * (length | 1) * per_block; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    PHASOR_DETAIL_ROLLED
    for (index_t first = block.index() * per_block; first < this->rows; first += block.count() * per_block) {
      for_each_own(block, share_of(block, first, reads_across), length, [&](entry& own, const coords<rank>& position) {
        own = coding::encoded(this->source.at(position), position[-1]);
      });
      sort_rows(block, share_of(block, first, false));
      for_each_own(block, share_of(block, first, writes_across), this->kept,
                   [&](entry& own, const coords<rank>& position) { this->to.store(position, coding::decoded(own)); });
    }
  }

 private:
  struct share {
    entry* entries;  // of the whole row
    index_t row;
    int part;
    bool is_idle;
  };

  // Adjacent threads take adjacent parts of a row, or else go `across` the rows.
  template <class Block>
  PHASOR_DETAIL_DEVICE share share_of(const Block& block, index_t first, bool across) const {
    const int thread = block.thread(), fastest = across ? per_block : parts;
    const int row = across ? thread % fastest : thread / fastest, part = across ? thread / fastest : thread % fastest;
    const bool is_idle = thread >= parts * per_block || first + row >= this->rows;
    return {reinterpret_cast<entry*>(block.shared()) + (is_idle ? 0 : row * (length | 1)), first + row, part, is_idle};
  }

  // Calls f(entry, position) for the thread's share of the first `count` in its row, and waits for the block.
  template <class Block, class F>
  PHASOR_DETAIL_DEVICE void for_each_own(const Block& block, const share& own, int count, const F& f) const {
    if (!own.is_idle) {
      const coords<rank> start = row_start(own.row, this->to.extents);
      PHASOR_DETAIL_UNROLL_BY_FOUR
      for (int i = own.part; i < count; i += parts) f(own.entries[i], along_row(start, i));
    }
    block.sync({});
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void sort_rows(const Block& block, const share& own) const {
    const int first = own.part * held, count = own.is_idle ? 0 : lesser(length - first, held);
    entry sorted[held];
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < held; ++slot)
      sorted[slot] = slot < count ? own.entries[first + slot] : entry{coding::keys::all, 0};
    sort_held(sorted);

    PHASOR_DETAIL_ROLLED
    for (int merged = 1;; merged *= 2) {  // the parts in each sorted run
      PHASOR_DETAIL_UNROLL
      for (int slot = 0; slot < held; ++slot)
        if (slot < count) own.entries[first + slot] = sorted[slot];
      block.sync({});
      if (merged >= parts) return;
      const int begin = (own.part & -2 * merged) * held, middle = lesser(begin + merged * held, length);
      if (!own.is_idle) merge(own.entries, begin, middle, lesser(middle + merged * held, length), first, sorted);
      block.sync({});
    }
  }

  // By exchanges of neighbours, which keep equals in order.
  PHASOR_DETAIL_DEVICE void sort_held(entry (&entries)[held]) const {
    PHASOR_DETAIL_UNROLL
    for (int round = 0; round < held; ++round) {
      if (round == length) break;
      PHASOR_DETAIL_UNROLL
      for (int slot = round % 2; slot + 1 < held; slot += 2) {
        const entry a = entries[slot], b = entries[slot + 1];
        entries[slot] = b.key < a.key ? b : a;
        entries[slot + 1] = b.key < a.key ? a : b;
      }
    }
  }

  // What merging the runs [begin, middle) and [middle, end) would put at `first` and the places after it.
  PHASOR_DETAIL_DEVICE static void merge(const entry* row, int begin, int middle, int end, int first,
                                         entry (&results)[held]) {
    // Where the merge stands in each run by then.
    int left = greater(begin, first - (end - middle));
    for (int beyond = lesser(first, middle); left < beyond;) {
      const int tried = (left + beyond) / 2;
      if (row[middle + first - tried - 1].key < row[tried].key) beyond = tried;
      else left = tried + 1;
    }
    int right = middle + first - left;

    entry next_left = row[left], next_right = row[lesser(right, end - 1)];
    PHASOR_DETAIL_UNROLL
    for (entry& result : results) {
      const bool takes_right = right < end && (left >= middle || next_right.key < next_left.key);
      result = takes_right ? next_right : next_left;
      left += !takes_right, right += takes_right;
      const entry following = row[lesser(takes_right ? right : left, end - 1)];
      next_left = takes_right ? next_left : following;
      next_right = takes_right ? following : next_right;
    }
  }
};

}  // namespace phasor::detail
