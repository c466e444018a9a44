// How the host evaluates a chunk of elements, in loops that compilers vectorise even at -O2. The results are packed, in
// memory that no operand overlaps.
#pragma once
#include <phasor/kernels/host_staging.hpp>

namespace phasor::detail {

// A union, so that V's constructor neither runs nor need exist.
template <class V>
union alignas(64) chunk_values {
  V at[host_chunk_size];

  chunk_values() {}  // NOLINT(modernize-use-equals-default)
};

// ---- Loops.

template <class F>
void for_each_index(int count, const F& f) {
  if (count >= host_step && has_vectors()) return vector_loop(count, f);
  for (int i = 0; i < count; ++i) f(i);
}

// GCC does not vectorise the copy of a whole struct.
template <class V>
PHASOR_DETAIL_HOST_INLINE void assign_parts(V& to, const V& from) {
  if constexpr (full_complex<V>) to.re = from.re, to.im = PHASOR_DETAIL_UNPAIRED(from.im);
  else to = from;
}
template <int... Is, class... T>
PHASOR_DETAIL_HOST_INLINE void assign_parts(indexed_pack<std::integer_sequence<int, Is...>, T...>& to,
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
    if (count >= host_step && has_vectors() && e.is_run(first, count)) {
      vector_loop(count, [f, begin, element = e.run(first)](int i) { f(index_t{begin} + i, element(place{i, 0})); });
    } else {
      for (int i = 0; i < count; ++i) f(begin + i, e.at(along_row(first, i)));
    }
  }
}

// ---- `count` elements of one row, converted to V.

template <class E, int Rank, class V>
void evaluate_row(const E& e, const coords<Rank>& start, int count, V* values) {
  for_each_element(e, start, 0, count,
                   [=](index_t i, const auto& value) { assign_parts(values[i], convert<V>(value)); });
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
        [=](index_t i, const auto& term) { assign_parts<V>(values[i - shift], values[i - shift] + term); });
    if constexpr (folds_margins<Envelope>) {
      const index_t origin = first - shift;
      for (int end = 0; end < 2; ++end) {
        const overlap_margin& margin = end == 0 ? e.envelope.head : e.envelope.tail;
        const auto copies = margin.copies_of({first, first + count}).within({origin, origin + geometry.width});
        for (index_t at = copies.begin; at < copies.end; ++at) {
          V& sum = values[margin.copied_by(at) - first];
          sum = sum + item<0>(e.operands).at(along_row(frame, at - origin));
        }
      }
    }
  });

  if constexpr (!folds_margins<Envelope>) {
    if (!e.envelope.corrects || geometry.frames + geometry.earlier == 0 || geometry.is_steady(start[-1], count)) return;
    for (int i = 0; i < count; ++i) {
      if (geometry.is_steady(start[-1] + i, 1)) continue;
      const index_t last = geometry.finished_by(first + i);
      values[i] = e.envelope.corrected(values[i], geometry, last, first + i - last * geometry.hop);
    }
  }
}

// ---- A whole chunk, packed.

template <class E, int Rank, class V>
void evaluate_each_row(const E& e, const host_chunk<Rank>& chunk, V* values) {
  const int together = reads_packed(e, chunk) ? chunk.rows : 1;
  for (int r = 0; r < chunk.rows; r += together)
    evaluate_row(e, chunk.row(r), together * chunk.count, values + r * chunk.count);
}

template <class E, int Rank, class V>
void evaluate_chunk(const E& e, const host_chunk<Rank>& chunk, V* values) {
  const int together = views_strided_array(e) ? 1 : chunk.rows;
  for (int r = 0; r < chunk.rows; r += together) {
    const host_chunk<Rank> part{chunk.row(r), chunk.count, together};
    staging_area area;
    E staged = e;
    area.stage(staged, part);
    evaluate_each_row(staged, part, values + r * chunk.count);
  }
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
  for_each_index(chunk.rows * chunk.count, [&, values](index_t i) {
    const auto apply = [&](const chunk_values<typename Operands::value_type>&... from) {
      return call<Result>(e.functor, convert<typename Operands::value_type>(from.at[i])...);
    };
    assign_parts(values[i], chunks.apply(apply));
  });
}

// With zeros from position `supplied` of each row on.
template <class E, int Rank, class V>
void evaluate_padded(const E& e, const host_chunk<Rank>& chunk, index_t supplied, V* values) {
  const auto count = static_cast<int>(clamped<index_t>(supplied - chunk.start[-1], 0, chunk.count));
  if (count > 0) evaluate_chunk(e, host_chunk<Rank>{chunk.start, count, chunk.rows}, values);
  for (int r = chunk.rows - 1; r >= 0 && count < chunk.count; --r) {
    memmove(static_cast<void*>(values + r * chunk.count), values + r * count, sizeof(V) * count);
    memset(static_cast<void*>(values + r * chunk.count + count), 0, sizeof(V) * (chunk.count - count));
  }
}

}  // namespace phasor::detail
