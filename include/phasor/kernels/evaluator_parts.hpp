// What an evaluator is made of, for host code that chooses how to go through its arrays.
#pragma once
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

template <class E>
inline constexpr bool is_array = requires { E::memory; };
template <class E>
inline constexpr bool is_array<one_per_row<E>> = false;

// Its elements depend on nothing but its operands' at the same position.
template <class E>
inline constexpr bool is_elementwise = false;
template <class V, class F, class... Operands>
inline constexpr bool is_elementwise<map_evaluator<V, F, Operands...>> = true;
template <class T>
inline constexpr bool is_elementwise<scalar_evaluator<T>> = true;
template <class T>
inline constexpr bool is_elementwise<memory_evaluator<T, 0>> = true;

template <class E>
inline constexpr bool is_index_view = false;
template <class Map, class Operand>
inline constexpr bool is_index_view<view_evaluator<Map, Operand>> = true;

template <class E, class F>
void for_each_operand(E& e, const F& f) {
  if constexpr (requires { e.operands; })
    e.operands.apply([&]<class... T>(const T&... from) { (f(const_cast<T&>(from)), ...); });
}

template <class E, class F>
bool any_operand(const E& e, const F& f) {
  if constexpr (requires { e.operands; })
    return e.operands.apply([&](const auto&... from) { return (f(from) || ...); });
  else return false;
}

// Whether f(array) holds for some array that e reads.
template <class E, class F>
bool any_array(const E& e, const F& f) {
  if constexpr (is_array<E>) return f(e.memory);
  else return any_operand(e, [&](const auto& from) { return any_array(from, f); });
}

}  // namespace phasor::detail
