// Sorts long rows with the GPU's library, a batch of them at a time. A batch is sorted as one array by key, and then by
// the row's number, which its tags have above the position. So one row fills the GPU as well as many do.
#pragma once
#include <phasor/kernels/pair_sort.hpp>
#include <phasor/kernels/sort_entry.hpp>
#include <phasor/ops/iota.hpp>

namespace phasor::detail {

template <class Coding, class Key = typename Coding::key>
struct encode_entry {
  index_t first_number;  // of the batch; an element's number has its row above its position

  PHASOR_DETAIL_INLINE pack<Key, Key> operator()(typename Coding::value_type value, index_t number) const {
    const auto [key, tag] = Coding::encoded(value, number - first_number);
    return {{key}, {tag}};
  }
};

template <class Coding, class Key = typename Coding::key>
struct decode_entry {
  Key within_row;  // the bits of a tag

  PHASOR_DETAIL_INLINE auto operator()(Key key, Key tag) const { return Coding::decoded({key, tag & within_row}); }
};

template <class Rows>
class library_sort_stage : public Rows {
  using coding = typename Rows::coding;
  using key = typename coding::key;
  using Rows::rank;

 public:
  using Rows::length, Rows::rows;
  static constexpr std::size_t batch_bytes = 64 << 20;

  explicit library_sort_stage(const Rows& all) : Rows{all} {}

  void fit_batches(std::size_t bytes) {
    batch_ = clamped<index_t>(static_cast<index_t>(bytes / (4 * sizeof(key))) / length, 1, rows);
  }
  index_t batches() const { return ceil_div(rows, batch_); }
  std::size_t scratch_bytes() const { return 4 * buffer_bytes(); }

  // No other needs a larger work area.
  pair_sort<key> largest_sort() const { return {{}, {}, static_cast<int>(batch_ * length), 0, 8 * sizeof(key)}; }

  template <class Worker, class Sort>
  void run(Worker& worker, index_t batch, std::byte* scratch, const Sort& sort) const {
    const index_t first = batch * batch_, end = lesser(first + batch_, rows);
    const auto buffer = [&](int nth) { return reinterpret_cast<key*>(scratch + nth * buffer_bytes()); };
    const int position_bits = significant_bits(length - 1);
    coords<rank> extents = this->to.extents;
    extents[-1] = index_t{1} << position_bits;
    const index_evaluator<rank> numbers{packed_strides(extents)};
    extents[-1] = length;
    const coords<rank> strides = packed_strides(extents);
    const index_t origin = -first * length;

    using Encoded = map_evaluator<pack<key, key>, encode_entry<coding>, decltype(this->source), index_evaluator<rank>>;
    worker.pointwise(
        destination<rank, key, key>{extents, {{{buffer(0), strides, origin}}, {{buffer(1), strides, origin}}}},
        Encoded{{first << position_bits}, {{this->source}, {numbers}}}, {first * length, end * length});

    const auto count = static_cast<int>((end - first) * length);
    pair_sort<key> by_key{{buffer(0), buffer(2)}, {buffer(1), buffer(3)}, count, 0, coding::keys::bits};
    sort(by_key);
    pair_sort<key> by_row{by_key.values, by_key.keys, count, position_bits + 1,
                          position_bits + 1 + significant_bits(end - first - 1)};
    if (end - first > 1) sort(by_row);

    using Sorted = memory_evaluator<key, rank>;
    using Decoded = map_evaluator<decltype(coding::decoded({})), decode_entry<coding>, Sorted, Sorted>;
    const Sorted keys{{by_row.values.current, strides, origin}}, tags{{by_row.keys.current, strides, origin}};
    const decode_entry<coding> within_row{static_cast<key>((index_t{2} << position_bits) - 1)};
    worker.pointwise(this->to, Decoded{within_row, {{keys}, {tags}}}, {first * this->kept, end * this->kept});
  }

 private:
  std::size_t buffer_bytes() const { return padded_scratch_bytes(sizeof(key) * batch_ * length); }

  index_t batch_ = 1;
};

}  // namespace phasor::detail
