// What every way of sorting moves about: a key and a tag for each value, which say all that a result needs.
#pragma once
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/order_keys.hpp>

namespace phasor::detail {

// The tag is twice the value's position, plus the sign that the key of a zero or a NaN leaves out.
template <class Key>
struct alignas(2 * sizeof(Key)) sort_entry {
  Key key, tag;
};

inline constexpr index_t longest_sorted_line = INT32_MAX;

inline int significant_bits(std::uint64_t x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }

// From values to entries, and from those to results. Equal values have one key, and all NaNs count as the greatest.
// A Form says whether the order is `descending`, and Form{}(value, position) is the result.
template <class T, class Form>
struct sort_coding {
  using keys = order_keys<T>;
  using key = typename keys::key;
  using entry = sort_entry<key>;
  using value_type = T;
  static constexpr key reversal = Form::descending ? keys::all : 0;

  PHASOR_DETAIL_INLINE static entry encoded(T value, index_t position) {
    key own = keys::of(value), tag = static_cast<key>(position) * 2;
    if constexpr (std::is_floating_point_v<T>) {
      tag += own < keys::sign;
      own = keys::is_nan(own) ? keys::all : own == keys::sign - 1 ? keys::sign : own;  // -0 becomes 0
    }
    return {own ^ reversal, tag};
  }

  PHASOR_DETAIL_INLINE static auto decoded(const entry& from) {
    key own = from.key ^ reversal;
    if constexpr (std::is_floating_point_v<T>) own = from.tag % 2 == 1 && own >= keys::sign ? ~own : own;
    return Form{}(keys::value(own), static_cast<index_t>(from.tag / 2));
  }
};

// The rows of `source` are to be sorted stably, and as much of each kept as `to` has room for.
template <class Coding, class Destination, class Source>
struct rows_to_sort {
  using coding = Coding;
  static constexpr int rank = Destination::rank;
  Destination to;
  Source source;
  index_t rows;
  int length, kept;
};

}  // namespace phasor::detail
