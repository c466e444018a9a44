// Padding at the ends of each item of a ragged batch: a pad_map that is made from its length.
#pragma once
#include <phasor/kernels/density.hpp>
#include <phasor/ops/pad_adjoint.hpp>
#include <phasor/ops/ragged.hpp>

namespace phasor {
namespace detail {

template <class V, int Axis, class Values, class Lengths>
struct ragged_pad_evaluator {
  using value_type = V;

  index_t before, after, extent;
  index_t capacity;  // the operand's extent
  pad_mode mode;
  pack<Values, Lengths> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const pad_map<Axis> map = map_at(position);
    return map.covers(position) ? V{item<0>(operands).at(map.source(position))} : V{};
  }

  // Rows of nothing but zeros are runs too, since they may be most of a batch. They load nothing.
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    const pad_map<Axis> map = map_at(position);
    const bool zeros = is_past(map, position) && capacity >= (Axis == -1 ? count : 1);
    return (zeros || map.is_run(position, count)) && item<0>(operands).is_run(run_source(map, position), count);
  }

  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    const pad_map<Axis> map = map_at(position);
    return [zeros = is_past(map, position), from = item<0>(operands).run(run_source(map, position))](place offset) {
      return zeros ? V{} : V{from(offset)};
    };
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE pad_map<Axis> map_at(const coords<R>& position) const {
    return pad_map<Axis>::make(item<1>(operands).at(position), before, after, extent, mode);
  }

  template <int R>
  PHASOR_DETAIL_INLINE static bool is_past(const pad_map<Axis>& map, const coords<R>& position) {
    return map.run_source(position)[Axis] >= map.end;
  }

  template <int R>
  PHASOR_DETAIL_INLINE static coords<R> run_source(const pad_map<Axis>& map, const coords<R>& position) {
    coords<R> source = map.run_source(position);
    if (is_past(map, position)) source[Axis] = 0;
    return source;
  }
};

// Padding shifts positions, and leaves strides as they are.
template <class V, int Axis, class Values, class Lengths, int Axes, int R>
axis_set densest_axes(const ragged_pad_evaluator<V, Axis, Values, Lengths>* e, const probe<Axes, R>& at) {
  return e->capacity > 0 ? densest_axes(&item<0>(e->operands), at) : 0;
}

// Each item's own adjoint of padding, and then zeros.
template <int Axis, class Gradient, class Lengths>
struct ragged_pad_adjoint_evaluator {
  using value_type = stored_t<typename Gradient::value_type>;

  index_t before, after, extent, capacity;
  pad_mode mode;
  pack<Gradient, Lengths> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    const auto own = adjoint_at(position);
    return (capacity == 1 ? 0 : position[Axis]) < own.padding.length ? own.at(position) : value_type{};
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return adjoint_at(position).is_run(position, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(coords<R> position) const {
    position[Axis] += before;
    return [from = item<0>(operands).run(position)](place offset) { return value_type{} + from(offset); };
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE pad_adjoint_evaluator<Axis, Gradient> adjoint_at(const coords<R>& position) const {
    const auto map = pad_map<Axis>::make(item<1>(operands).at(position), before, after, extent, mode);
    return {map, greater(map.begin, -before), lesser(map.end, extent - before), {{item<0>(operands)}}};
  }
};

// Its operands are the gradient at the padded values, and the lengths. `capacity` is the unpadded values' extent.
template <int Axis>
struct ragged_pad_adjoint_op {
  static constexpr const char* name = "the gradient of pad";
  static constexpr footprint needs{.axes = -Axis, .operands = reads::elsewhere};
  template <class Value, class Length>
  using result = stored_t<Value>;

  index_t before, after, extent, capacity;
  pad_mode mode;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& padded, const shape<Rank>& /*lengths*/) const {
    return with_extent(padded, Axis, capacity);
  }
  bool operator==(const ragged_pad_adjoint_op&) const = default;

  template <class Tables, class E, class Gradient, class Lengths>
  ragged_pad_adjoint_evaluator<Axis, Gradient, Lengths> lower(Tables& /*tables*/, const E& /*e*/,
                                                              const Gradient& gradient, const Lengths& lengths) const {
    return {before, after, extent, capacity, mode, {{gradient}, {lengths}}};
  }
};

// Its operands are the values and their lengths, broadcast against them.
template <int Axis>
struct ragged_pad_op {
  static constexpr const char* name = "pad";
  static constexpr footprint needs{.axes = -Axis, .operands = reads::elsewhere};
  template <class Value, class Length>
  using result = stored_t<Value>;

  index_t before, after, extent;
  pad_mode mode;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& values, const shape<Rank>& /*lengths*/) const {
    return with_extent(values, Axis, extent);
  }
  bool operator==(const ragged_pad_op&) const = default;

  template <class Tables, class E, class Values, class Lengths>
  ragged_pad_evaluator<typename E::value_type, Axis, Values, Lengths> lower(Tables& /*tables*/, const E& e,
                                                                            const Values& values,
                                                                            const Lengths& lengths) const {
    return {before, after, extent, item<0>(e.operands).extent(Axis), mode, {{values}, {lengths}}};
  }

  static constexpr bool never_broadcasts = true;
  template <int Nth, class G, class Y, class Values, class Lengths>
  auto gradient(const G& g, const Y& /*y*/, const Values& x, const Lengths& lengths) const {
    return make_node(ragged_pad_adjoint_op<Axis>{before, after, extent, x.extent(Axis), mode}, g, lengths);
  }
};

}  // namespace detail

/// The values of a ragged batch, with each item padded at its own ends, or cut, to `length` along the ragged axis.
/// Throws `shape_error` for a negative `length` or `options.after`, and `argument_error` unless `options.value` is 0.
template <class Values, class Lengths>
auto pad_to(const ragged<Values, Lengths>& x, index_t length, const pad_to_options& options = {}) {
  using namespace detail;
  if (options.value != 0) throw argument_error{"pad_to: a ragged batch can only be filled with 0"};
  const ragged_pad_op<ragged<Values, Lengths>::axis> op{options.before, checked_after(length, options), length,
                                                        options.mode};
  return make_node(op, as_node(x.values), item_lengths(x));
}

}  // namespace phasor
