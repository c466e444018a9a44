// Sorting on the host: a radix sort from the most significant digit, which an insertion sort finishes.
#pragma once
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/kernels/sort_entry.hpp>

namespace phasor::detail {

// Deals the entries into buckets by key, and each bucket again, until it has few or they are equal. The digits start at
// the first bit in which the keys differ, so a wide type costs no more passes than its values need.
template <class Entry>
void sort_roughly(Entry* entries, Entry* spare, int count) {
  constexpr int few = 20, most_digit_bits = 10;
  if (count <= few) return;
  auto least = entries[0].key, greatest = least;
  bool is_sorted = true;
  for (int i = 1; i < count; ++i) {
    is_sorted &= entries[i].key >= greatest;
    least = lesser(least, entries[i].key), greatest = greater(greatest, entries[i].key);
  }
  if (is_sorted) return;

  const int shift = greater(significant_bits(greatest - least) - lesser(significant_bits(count), most_digit_bits), 0);
  const auto bucket_of = [&](auto key) { return static_cast<int>((key - least) >> shift); };
  const int buckets = bucket_of(greatest) + 1;
  int next[1 << most_digit_bits];
  memset(next, 0, sizeof(int) * buckets);
  for (int i = 0; i < count; ++i) ++next[bucket_of(entries[i].key)];
  for (int bucket = 0, before = 0; bucket < buckets; ++bucket) before += std::exchange(next[bucket], before);
  for (int i = 0; i < count; ++i) spare[next[bucket_of(entries[i].key)]++] = entries[i];
  memcpy(entries, spare, sizeof(Entry) * count);
  for (int bucket = 0, begin = 0; bucket < buckets; begin = next[bucket++])
    if (next[bucket] - begin > few) sort_roughly(entries + begin, spare, next[bucket] - begin);
}

// Counts what goes before each entry. That is quadratic, but takes no branch that depends on the data.
template <class Entry>
void sort_few(Entry* entries, Entry* spare, int count) {
  for (int i = 0; i < count; ++i) spare[i] = entries[i];
  for (int i = 0; i < count; ++i) {
    int slot = 0;
    for (int other = 0; other < i; ++other) slot += spare[other].key <= spare[i].key;
    for (int other = i + 1; other < count; ++other) slot += spare[other].key < spare[i].key;
    entries[slot] = spare[i];
  }
}

template <class Entry>
void sort_stably(Entry* entries, Entry* spare, int count) {
  if (count <= 48) return sort_few(entries, spare, count);
  sort_roughly(entries, spare, count);
  for (int i = 1; i < count; ++i) {
    const Entry moved = entries[i];
    int slot = i;
    for (; slot > 0 && moved.key < entries[slot - 1].key; --slot) entries[slot] = entries[slot - 1];
    entries[slot] = moved;
  }
}

// Where only the first few of a row are kept, its entries are sorted whenever they fill a small buffer. The last one
// kept then turns away most of those that follow.
template <class Rows>
struct sort_loop : Rows {
  using coding = typename Rows::coding;
  using entry = typename coding::entry;
  using Rows::kept, Rows::length;

  index_t tasks() const { return ceil_div(this->rows, rows_in_task()); }
  std::size_t work_bytes() const { return 2 * sizeof(entry) * capacity(); }

  void operator()(index_t task, std::byte* work) const {
    auto* const entries = reinterpret_cast<entry*>(work);
    const index_t first = task * rows_in_task(), end = lesser(first + rows_in_task(), this->rows);
    auto start = row_start(first, this->to.extents);
    for (index_t row = first; row < end; ++row, next_row(start, this->to.extents)) {
      sort_row(start, entries, entries + capacity());
      for (int i = 0; i < kept; ++i) this->to.store(along_row(start, i), coding::decoded(entries[i]));
    }
  }

 private:
  index_t rows_in_task() const { return ceil_div<index_t>(1 << 13, length); }
  int capacity() const { return kept < length / 8 ? 2 * kept + 8 : length; }

  void sort_row(const coords<Rows::rank>& start, entry* entries, entry* spare) const {
    chunk_values<typename coding::value_type> values;
    const int room = capacity();
    int held = 0;
    bool has_dropped = false;
    for (int done = 0, count = 0; done < length; done += count) {
      count = lesser<int>(length - done, host_chunk_size);
      evaluate_row(this->source, along_row(start, done), count, values.at);
      for (int i = 0; i < count; ++i) {
        const entry next = coding::encoded(values.at[i], done + i);
        if (has_dropped && next.key >= entries[kept - 1].key) continue;
        if (held == room) sort_stably(entries, spare, std::exchange(held, kept)), has_dropped = true;
        entries[held++] = next;
      }
    }
    sort_stably(entries, spare, held);
  }
};

}  // namespace phasor::detail
