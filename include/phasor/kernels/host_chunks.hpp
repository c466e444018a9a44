// How the host evaluates a chunk of elements, in loops that compilers vectorise even at -O2. The results go to an array
// on the stack, which the compiler knows that no operand overlaps.
#pragma once
#include <phasor/core/host_loop.hpp>
#include <phasor/fft/lanes.hpp>
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

inline constexpr int host_chunk_size = 1024, host_step = 8;  // elements

// `count` elements of each of `rows` adjacent rows.
template <int Rank>
struct host_chunk {
  coords<Rank> start;
  int count, rows = 1;

  host_chunk(const coords<Rank>& first, int elements) : start{first}, count{elements} {}

  // The first chunk of a range: part of a row, or several whole ones.
  host_chunk(const coords<Rank>& extents, element_range range) : start{position_of_element(range.begin, extents)} {
    const auto room = lesser<index_t>(range.end - range.begin, host_chunk_size);
    count = static_cast<int>(lesser(room, extents[-1] - start[-1]));
    if constexpr (Rank > 1)
      if (start[-1] == 0) rows = static_cast<int>(lesser(room / count, extents[-2] - start[-2]));
    if (rows > host_step) rows -= rows % host_step;
  }

  coords<Rank> row(int index) const {
    coords<Rank> position = start;
    if constexpr (Rank > 1) position[-2] += index;
    return position;
  }
};

template <class T, int Rank>
index_t row_pitch(const strided<T, Rank>& array) {
  if constexpr (Rank > 1) return array.strides[-2];
  else return 0;
}

// A union, so that V's constructor neither runs nor need exist.
template <class V>
union alignas(64) chunk_values {
  V at[host_chunk_size];

  chunk_values() {}  // NOLINT(modernize-use-equals-default)
};

// ---- Loops.

// Calls f(place) for the first `count` places, rounded down to whole vectors, and returns how many those are.
// At -O2, GCC vectorises only a loop that it knows to leave no remainder.
template <class F>
int in_whole_vectors(int count, const F& f) {
  int done = 0;
  for (; done + host_step <= count; done += host_step)
    for (int i = 0; i < host_step; ++i) f(place{done, i});
  return done;
}

template <class F>
void for_each_index(int count, const F& f) {
  for (index_t i = in_whole_vectors(count, f); i < count; ++i) f(i);
}

// Nor does it vectorise the copy of a whole struct.
template <class V>
void assign_parts(V& to, const V& from) {
  if constexpr (full_complex<V>) to.re = from.re, to.im = PHASOR_DETAIL_UNPAIRED(from.im);
  else to = from;
}
template <int... Is, class... T>
void assign_parts(indexed_pack<std::integer_sequence<int, Is...>, T...>& to,
                  const indexed_pack<std::integer_sequence<int, Is...>, T...>& from) {
  (assign_parts(item<Is>(to), item<Is>(from)), ...);
}

// Calls f(i, element i of the row from `start` on) for i in [begin, end). A range that is not one run, such as a frame
// that reaches into padding, is tried in pieces.
template <class E, int Rank, class F>
void for_each_element(const E& e, const coords<Rank>& start, int begin, int end, const F& f) {
  const int piece = end - begin <= 32 || !e.is_run(along_row(start, begin), end - begin) ? 32 : end - begin;
  for (; begin < end; begin += piece) {
    const coords<Rank> first = along_row(start, begin);
    const int count = lesser(piece, end - begin);
    int done = 0;
    if (count >= host_step && e.is_run(first, count)) {
      const auto element = e.run(first);
      done = in_whole_vectors(count, [&](place i) { f(begin + index_t{i}, element(i)); });
    }
    for (int i = done; i < count; ++i) f(begin + i, e.at(along_row(first, i)));
  }
}

// ---- `count` elements of one row, converted to V.

template <class E, int Rank, class V>
void evaluate_row(const E& e, const coords<Rank>& start, int count, V* values) {
  for_each_element(e, start, 0, count,
                   [&](index_t i, const auto& value) { assign_parts(values[i], convert<V>(value)); });
}

// A frame at a time, between what was carried and the envelope's correction.
template <class V, int SumRank, class Envelope, class Frames, int Rank>
void evaluate_row(const overlap_add_evaluator<V, SumRank, Envelope, Frames>& e, const coords<Rank>& start, int count,
                  V* values) {
  if (!e.adds_whole_frames()) {
    for (int i = 0; i < count; ++i) assign_parts(values[i], e.at(along_row(start, i)));
    return;
  }
  const overlap_geometry& geometry = e.geometry;
  const index_t first = geometry.offset + start[-1];
  const auto carried = static_cast<int>(clamped<index_t>(e.carried_end - first, 0, count));
  if (carried > 0)
    memcpy(static_cast<void*>(values), e.carried.address(along_row(start, geometry.offset)), sizeof(V) * carried);
  for (int i = carried; i < count; ++i) values[i] = V{};

  e.for_each_frame(start, count, [&](const coords<Rank + 1>& frame, int shift) {
    for_each_element(
        item<0>(e.operands), frame, greater(shift, 0), lesser(static_cast<int>(geometry.width), count + shift),
        [&](index_t i, const auto& term) { assign_parts<V>(values[i - shift], values[i - shift] + term); });
  });

  if (!e.envelope.corrects || geometry.frames + geometry.earlier == 0 || geometry.is_steady(start[-1], count)) return;
  for (int i = 0; i < count; ++i) {
    if (geometry.is_steady(start[-1] + i, 1)) continue;
    const index_t last = geometry.finished_by(first + i);
    values[i] = e.envelope.corrected(values[i], geometry, last, first + i - last * geometry.hop);
  }
}

// ---- A whole chunk, packed.

template <class E, int Rank, class V>
void evaluate_each_row(const E& e, const host_chunk<Rank>& chunk, V* values) {
  for (int r = 0; r < chunk.rows; ++r) evaluate_row(e, chunk.row(r), chunk.count, values + r * chunk.count);
}

template <class E, int Rank, class V>
void evaluate_chunk(const E& e, const host_chunk<Rank>& chunk, V* values) {
  evaluate_each_row(e, chunk, values);
}

// Evaluators that are slow element by element, and the maps above them.
template <class E>
inline constexpr bool has_own_loop = false;
template <class V, int Rank, class Envelope, class Frames>
inline constexpr bool has_own_loop<overlap_add_evaluator<V, Rank, Envelope, Frames>> = true;
template <class V, class F, class... Operands>
inline constexpr bool has_own_loop<map_evaluator<V, F, Operands...>> = (has_own_loop<Operands> || ...);

// Such a map takes a chunk of each operand.
template <class Result, class F, class... Operands, int Rank>
  requires(has_own_loop<Operands> || ...)
void evaluate_chunk(const map_evaluator<Result, F, Operands...>& e, const host_chunk<Rank>& chunk, Result* values) {
  pack<chunk_values<typename Operands::value_type>...> chunks;
  unrolled<sizeof...(Operands)>([&](auto index) {
    constexpr int i = decltype(index)::value;
    evaluate_chunk(item<i>(e.operands), chunk, item<i>(chunks).at);
  });
  for_each_index(chunk.rows * chunk.count, [&](index_t i) {
    const auto apply = [&](const chunk_values<typename Operands::value_type>&... from) {
      return call<Result>(e.functor, from.at[i]...);
    };
    assign_parts(values[i], chunks.apply(apply));
  });
}

}  // namespace phasor::detail
