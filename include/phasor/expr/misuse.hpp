// Turns a call that matches no overload into one sentence, in place of the compiler's list of candidates.
//
// A function gets a last-resort overload whose parameters are the classes below. Each argument reaches them only by a
// user-defined conversion, so any valid overload is a better match, whether it is phasor's or the user's.
#pragma once
#include <phasor/expr/leaf.hpp>
#include <tuple>
#include <vector>

namespace phasor {

template <class Values, class State>
struct recurrence;
template <expression Values, expression Lengths>
struct ragged;
template <class Harmonic, class Percussive>
struct hpss_result;

namespace detail {

// After a failed static_assert, a function that returns `auto` returns `refused<T>::see_the_error_above`, which does
// not exist. With no type for the result, the compiler does not go on to complain of each use of it.
template <class T>
struct refused {};

// ---- What is often taken for an array, and what to write instead.

template <template <class...> class Template, class T>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template, Template<Arguments...>> = true;

// A vector of phasor's own types would bring these overloads into any code that only asks what it can do with one.
template <class T>
concept plain_vector =
    is_a<std::vector, T> && (std::is_arithmetic_v<typename T::value_type> || foreign_complex<typename T::value_type>);

template <class T>
inline constexpr bool are_gradients = false;
template <class First, class... Rest>
inline constexpr bool are_gradients<std::tuple<First, Rest...>> = is_a<node, First>;

template <class T>
concept mistaken_for_array = is_a<recurrence, T> || is_a<ragged, T> || is_a<hpss_result, T> || are_gradients<T> ||
                             plain_vector<T> || std::is_function_v<T>;

template <class T>
auto advice() {
  static_assert(!is_a<recurrence, T>, "phasor: a recurrence has two results, so take its .values or its .state.");
  static_assert(!is_a<ragged, T>, "phasor: this call does not take a ragged batch, so pass its .values.");
  static_assert(!is_a<hpss_result, T>, "phasor: hpss_masks gives two masks, so take its .harmonic or its .percussive.");
  static_assert(!are_gradients<T>, "phasor: grad and vjp give a tuple, so unpack it: const auto [a, b] = vjp(...).");
  static_assert(!is_a<std::vector, T>, "phasor: a std::vector is not an expression, so pass view(vector).");
  static_assert(!std::is_function_v<T>, "phasor: a function is not an expression, so call it, as in hann(512).");
  return refused<T>::see_the_error_above;
}

// ---- The parameters. A default argument is compiled only once its overload has won, and before anything that follows.

struct non_array {
  template <mistaken_for_array T>
  non_array(const T& /*value*/, int /*refusal*/ = advice<T>()) {}
};

struct array_or_non_array {
  template <expression First, expression... Rest>
  array_or_non_array(const First& /*array*/, const Rest&... /*others_in_braces*/) {}
  template <mistaken_for_array T>
  array_or_non_array(const T& /*value*/, int /*refusal*/ = advice<T>()) {}
};

// Anything but a non_array.
struct other_argument {
  template <class T>
    requires(!mistaken_for_array<T>)
  other_argument(const T& /*value*/) {}
};

// Anything at all, a list in braces too.
struct any_argument {
  template <class... T>
  any_argument(const T&... /*values*/) {}
};

// The same, with advice on a non_array.
struct checked_argument {
  template <class... T>
  checked_argument(const T&... /*values*/) {}
  template <mistaken_for_array T>
  checked_argument(const T& /*value*/, int /*refusal*/ = advice<T>()) {}
};

// For `assign` and `explain`, on either side.
template <mistaken_for_array T>
auto as_tied(const T& /*value*/) {
  return advice<T>();
}

}  // namespace detail
}  // namespace phasor

// An overload that is never called, since its arguments do not compile.
#define PHASOR_DETAIL_LAST_RESORT(function, ...) \
  template <int...>                              \
  void(function)(__VA_ARGS__);
