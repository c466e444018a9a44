// The leaves of an expression, and how tensors, views and numbers become them.
#pragma once
#include <phasor/core/table.hpp>
#include <phasor/core/tensor.hpp>
#include <phasor/core/view.hpp>
#include <phasor/expr/node.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor {
namespace detail {

// What a leaf's type says of its memory space. A tensor's is only known at run time.
enum class known_space : unsigned char { host, device, unknown };

template <class T, int Rank, known_space Known = known_space::unknown>
struct memory_op {
  static constexpr footprint needs{};
  static constexpr known_space known = Known;
  static constexpr bool writable = !std::is_const_v<T>;
  using element_type = std::remove_const_t<T>;
  template <class...>
  using result = computed_t<element_type>;

  T* data;
  shape<Rank> extents;
  coords<Rank> strides;
  memory_space space;
  keep_alive owner;

  shape<Rank> shape_of() const { return extents; }
  bool operator==(const memory_op& other) const {
    return data == other.data && extents == other.extents && strides == other.strides;
  }

  template <class Tables, class E>
  memory_evaluator<element_type, Rank> lower(Tables& /*tables*/, const E& /*e*/) const {
    return {{data, broadcast_strides<Rank>(strides, extents)}};
  }
};

template <class E>
concept memory_leaf = requires { E::op_type::known; };

// The element type of a tensor that holds E. A copy of memory keeps its type.
template <class E>
struct element_trait : stored_as<typename E::value_type> {};
template <memory_leaf E>
struct element_trait<E> : std::type_identity<typename E::op_type::element_type> {};
template <class E>
using element_t = typename element_trait<E>::type;

// Over memory that the planner has, or imagines.
template <class T, int Rank>
[[gnu::noinline]] node<memory_op<T, Rank>> packed_leaf(T* data, const shape<Rank>& extents) {
  return make_node(memory_op<T, Rank>{data, extents, packed_strides<Rank>(extents), {}, {}});
}

// Long rows padded to whole 32-byte sectors, so that a few adjacent columns never straddle two.
template <class T, int Rank>
shape<Rank> with_aligned_rows(const shape<Rank>& extents) {
  if constexpr (Rank >= 2 && 32 % sizeof(T) == 0) {
    constexpr index_t sector = 32 / sizeof(T);
    if (extents[-1] >= 16 * sector) return with_extent(extents, -1, ceil_div(extents[-1], sector) * sector);
  }
  return extents;
}

template <memory_leaf E>
bool is_packed(const E& e) {
  return broadcast_strides<E::rank>(e.op.strides, e.shape()) ==
         broadcast_strides<E::rank>(packed_strides<E::rank>(e.shape()), e.shape());
}

// Literals and windows start weak: they have yet to take the precision of what they are combined with.
template <class T, bool Weak>
struct scalar_op {
  static constexpr footprint needs{};
  template <class...>
  using result = T;

  T value;

  shape<0> shape_of() const { return {}; }
  bool operator==(const scalar_op& other) const { return same_bytes(value, other.value); }

  template <class Tables, class E>
  scalar_evaluator<T> lower(Tables& /*tables*/, const E& /*e*/) const {
    return {value};
  }
};

template <class Real, bool Weak>
struct table_op {
  static constexpr footprint needs{};
  template <class...>
  using result = Real;

  table values;

  shape<1> shape_of() const { return {values.size()}; }
  bool operator==(const table_op&) const = default;

  template <class Tables, class E>
  table_evaluator<Real> lower(Tables& tables, const E& e) const {
    return {tables.template table<Real>(values), e.size() == 1};
  }
};

template <class Op, class... Operands>
const node<Op, Operands...>& as_node(const node<Op, Operands...>& e) {
  return e;
}

template <class T, int Rank>
auto as_node(const tensor<T, Rank>& t) {
  if (!t.data() && t.size() > 0) fail<argument_error>({"a tensor of shape ", t.shape(), " has no storage"});
  return make_node(
      memory_op<T, Rank>{t.data(), t.shape(), packed_strides<Rank>(t.shape()), t.space(), keep_alive{t.storage()}});
}

template <class T, int Rank, memory_space Space>
auto as_node(const tensor_view<T, Rank, Space>& v) {
  constexpr known_space known = Space == memory_space::host ? known_space::host : known_space::device;
  return make_node(memory_op<T, Rank, known>{v.data(), v.shape(), strides_of(v), Space, {}});
}

template <class T>
  requires number<typename viewed_as<T>::type>
auto as_node(const T& value) {
  // Plain template arguments, since nvcc copies their spelling into users' templates, where g++ can misread it.
  using V = typename viewed_as<T>::type;
  if constexpr (std::is_same_v<V, long double> || std::is_same_v<V, double>)
    return make_node(scalar_op<double, true>{static_cast<double>(value)});
  else if constexpr (floating<V>) return make_node(scalar_op<V, true>{static_cast<V>(value)});
  else return make_node(scalar_op<V, false>{static_cast<V>(value)});
}

// An expression or a number.
template <class T>
concept operand = requires(const T& x) { detail::as_node(x); };

template <operand T>
using node_of = std::remove_cvref_t<decltype(detail::as_node(std::declval<const T&>()))>;
template <operand T>
using value_of = typename node_of<T>::value_type;

}  // namespace detail

/// Satisfied by tensors, views, windows and the lazy results of operations on them. Each has a `value_type`, a `rank`
/// and a `shape()`.
template <class T>
concept expression = detail::operand<T> && std::is_base_of_v<shaped<T::rank>, T>;

/// The precision of an expression: `float` or `double`. It is `double` for integers, and `float` for the 16-bit types.
template <expression E>
using real_t = detail::first_type_t<detail::precision_t<detail::value_of<E>>, double>;

}  // namespace phasor
