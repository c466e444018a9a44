// Transform lengths: an integer at run time, or fixed<N> at compile time.
#pragma once
#include <phasor/core/error.hpp>
#include <phasor/fft/design.hpp>

namespace phasor {

/// The type of `fixed<N>`.
template <index_t N>
struct fixed_length {
  static_assert(detail::is_fixed_length(N),
                "phasor: fixed<N> takes 8192 or an even N up to 4096 with no prime factor above 7, so pass any other "
                "length as a plain integer.");
  constexpr operator index_t() const { return N; }
};

/// A transform length that is known at compile time. It selects phasor's own FFT, which fuses.
template <index_t N>
inline constexpr fixed_length<N> fixed{};

/// Stands for N in `framing<N>` when the length is only known at run time.
inline constexpr index_t runtime_length = 0;

namespace detail {

template <class Length>
inline constexpr index_t fixed_value = runtime_length;
template <index_t N>
inline constexpr index_t fixed_value<fixed_length<N>> = N;

template <class Length>
concept transform_length = std::integral<Length> || fixed_value<Length> != runtime_length;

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

/// f(fixed<N>) for the N in the list that equals n. Any other n is an error, unless the list ends in `runtime_length`,
/// which gives f(n). f must return the same type for each.
template <index_t First, index_t... Rest, class F>
decltype(auto) with_fixed(index_t n, F&& f) {
  const index_t lengths[] = {First, Rest...};
  if (lengths[sizeof...(Rest)] != runtime_length && ((n != First) && ... && (n != Rest)))
    detail::fail<shape_error>({"with_fixed: the length ", n, " is not one of ", {lengths, 1 + sizeof...(Rest)}});
  return detail::dispatch_length<First, Rest...>(n, f);
}

}  // namespace phasor
