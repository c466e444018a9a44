// Transform lengths: an integer at run time, or fixed<N> at compile time.
#pragma once
#include <phasor/core/shape.hpp>
#include <phasor/fft/design.hpp>

namespace phasor {

/// The type of `fixed<N>`.
template <index_t N>
struct fixed_length {
  static_assert(
      detail::is_fixed_length(N),
      "phasor: fixed<N> takes 6144, 7680, 8192, 16384 or an even N up to 4096 with no prime factor above 7, so "
      "pass any other length as a plain integer.");
  /// The length as an integer.
  constexpr operator index_t() const { return N; }
};

/// The type of `fixed<N...>` for several axes.
template <index_t... N>
struct fixed_lengths {
  static_assert(((fixed_length<N>{} > 0) && ...));
  /// The lengths as a shape.
  operator shape<sizeof...(N)>() const { return {N...}; }
};

/// A transform length, or one for each axis, that is known at compile time. It selects phasor's own FFT, which fuses.
template <index_t N, index_t... Rest>
inline constexpr std::conditional_t<sizeof...(Rest) == 0, fixed_length<N>, fixed_lengths<N, Rest...>> fixed{};

/// The least length from `n` on that is even and has no prime factor above 7. These are the fast ones on every
/// executor. Throws `shape_error` if `n` is too large for an extent.
constexpr index_t next_fast_len(index_t n) {
  if (n > detail::max_elements) detail::fail<shape_error>({"next_fast_len: ", n, " is too large for a length"});
  index_t best = detail::ceil_pow2(detail::greater<index_t>(n, 2));
  for (index_t sevens = 2; sevens < best; sevens *= 7)
    for (index_t fives = sevens; fives < best; fives *= 5)
      for (index_t threes = fives; threes < best; threes *= 3)
        best = detail::lesser(best, threes * detail::ceil_pow2(detail::ceil_div(n, threes)));
  return best;
}

/// Stands for N in `framing<N>` when the length is only known at run time.
inline constexpr index_t runtime_length = 0;

namespace detail {

template <class Length>
inline constexpr index_t fixed_value = runtime_length;
template <index_t N>
inline constexpr index_t fixed_value<fixed_length<N>> = N;

template <index_t N>
using length_type = std::conditional_t<N == runtime_length, index_t, fixed_length<N>>;

template <class Length>
concept transform_length = std::integral<Length> || fixed_value<Length> != runtime_length;

// How many axes a list of sizes is for; 0 if it is not one.
template <class Sizes>
inline constexpr int size_count = transform_length<Sizes> ? 1 : 0;
template <int Rank>
inline constexpr int size_count<shape<Rank>> = Rank;
template <index_t... N>
inline constexpr int size_count<fixed_lengths<N...>> = sizeof...(N);

template <class Sizes>
concept transform_sizes = size_count<Sizes> > 0;

template <int Nth, transform_length Length>
Length length_at(Length only) {
  return only;
}
template <int Nth, int Rank>
index_t length_at(const shape<Rank>& sizes) {
  return sizes[Nth];
}
template <int Nth, index_t... N>
auto length_at(fixed_lengths<N...> /*sizes*/) {
  return fixed<coords<sizeof...(N)>{{N...}}[Nth]>;
}

template <transform_sizes Sizes>
shape<size_count<Sizes>> as_shape(const Sizes& sizes) {
  if constexpr (transform_length<Sizes>) return {static_cast<index_t>(sizes)};
  else return sizes;
}

template <index_t N, index_t... Rest, class F>
decltype(auto) dispatch_length(index_t n, F& f) {
  if constexpr (N == runtime_length) {
    static_assert(sizeof...(Rest) == 0, "phasor: runtime_length matches every length, so it goes last in the list.");
    return f(n);
  } else if constexpr (sizeof...(Rest) == 0) {
    return f(fixed<N>);
  } else {
    if (n == N) return f(fixed<N>);
    return dispatch_length<Rest...>(n, f);
  }
}

}  // namespace detail

/// `f(fixed<N>)` for the N in the list that equals `n`. Any other `n` throws `shape_error`, unless the list ends in
/// `runtime_length`, which gives `f(n)`. `f` must return the same type for each.
template <index_t First, index_t... Rest, class F>
decltype(auto) with_fixed(index_t n, F&& f) {
  const index_t lengths[] = {First, Rest...};
  if (lengths[sizeof...(Rest)] != runtime_length && ((n != First) && ... && (n != Rest)))
    detail::fail<shape_error>({"with_fixed: the length ", n, " is not one of ", {lengths, 1 + sizeof...(Rest)}});
  return detail::dispatch_length<First, Rest...>(n, f);
}

}  // namespace phasor
