// A tuple that is an aggregate, works in device code and is cheap to compile; and compile-time loops.
#pragma once
#include <phasor/core/config.hpp>
#include <type_traits>
#include <utility>

namespace phasor::detail {

template <int Nth, class T>
struct pack_item {
  T value;
};

template <class Indices, class... T>
struct indexed_pack;

template <class... T>
using pack = indexed_pack<std::make_integer_sequence<int, sizeof...(T)>, T...>;

template <int... Is, class... T>
struct indexed_pack<std::integer_sequence<int, Is...>, T...> : pack_item<Is, T>... {
  PHASOR_DETAIL_CALLS_ANYTHING
  template <class F>
  PHASOR_DETAIL_INLINE decltype(auto) apply(const F& f) const {
    return f(static_cast<const pack_item<Is, T>&>(*this).value...);
  }
};

// nvcc looks into each base class twice, and so takes time exponential in the depth of nested packs. The two sizes that
// nest deeply therefore hold their items as members.
template <class A>
struct indexed_pack<std::integer_sequence<int, 0>, A> {
  pack_item<0, A> first;

  PHASOR_DETAIL_CALLS_ANYTHING
  template <class F>
  PHASOR_DETAIL_INLINE decltype(auto) apply(const F& f) const {
    return f(first.value);
  }
};

template <class A, class B>
struct indexed_pack<std::integer_sequence<int, 0, 1>, A, B> {
  pack_item<0, A> first;
  pack_item<1, B> second;

  PHASOR_DETAIL_CALLS_ANYTHING
  template <class F>
  PHASOR_DETAIL_INLINE decltype(auto) apply(const F& f) const {
    return f(first.value, second.value);
  }
};

template <class... T>
pack<T...> pack_of(const T&... values) {
  return {{values}...};
}

template <int Nth, class T>
PHASOR_DETAIL_INLINE const T& item(const pack_item<Nth, T>& from) {
  return from.value;
}
template <int Nth, class T>
PHASOR_DETAIL_INLINE T& item(pack_item<Nth, T>& from) {
  return from.value;
}
template <int Nth, class Pack>
  requires requires(Pack& from) { from.first; }
PHASOR_DETAIL_INLINE auto& item(Pack& from) {
  if constexpr (Nth == 0) return from.first.value;
  else return from.second.value;
}

template <int Nth>
struct constant {
  static constexpr int value = Nth;
  PHASOR_DETAIL_INLINE constexpr operator int() const { return Nth; }
};

PHASOR_DETAIL_CALLS_ANYTHING
template <class F, int... Is>
PHASOR_DETAIL_INLINE void unrolled(const F& f, std::integer_sequence<int, Is...>) {
  (f(constant<Is>{}), ...);
}

// Calls f(constant<0>{}), ..., f(constant<Count - 1>{}).
template <int Count, class F>
PHASOR_DETAIL_INLINE void unrolled(const F& f) {
  unrolled(f, std::make_integer_sequence<int, Count>{});
}

template <class... T>
struct type_list {};

// The first of the types that is not void; void if there is none.
template <class... T>
struct first_type : std::type_identity<void> {};
template <class T, class... Rest>
struct first_type<T, Rest...> : std::conditional_t<std::is_void_v<T>, first_type<Rest...>, std::type_identity<T>> {};
template <class... T>
using first_type_t = typename first_type<T...>::type;

template <class List, class T>
struct appended;
template <class... Listed, class T>
struct appended<type_list<Listed...>, T> : std::type_identity<type_list<Listed..., T>> {};

template <int Nth, class First, class... Rest>
struct nth_of : nth_of<Nth - 1, Rest...> {};
template <class First, class... Rest>
struct nth_of<0, First, Rest...> : std::type_identity<First> {};
template <int Nth, class... T>
using nth_type = typename nth_of<Nth, T...>::type;

// Where T first occurs in the list.
template <class T, class First, class... Rest>
inline constexpr int position_of = 1 + position_of<T, Rest...>;
template <class T, class... Rest>
inline constexpr int position_of<T, T, Rest...> = 0;

}  // namespace phasor::detail
