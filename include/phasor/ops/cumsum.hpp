// cumsum: running sums, which carry their rounding errors.
#pragma once
#include <phasor/core/compensated.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/ops/pad.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor {
namespace detail {

template <class V, int Axis, int FrameRank, class Operand>
struct frame_cumsum {
  using value_type = V;
  static constexpr bool fills_frame = true;
  static constexpr const char* step_name = "cumsum";
  coords<FrameRank> extents;
  pack<Operand> operands;

  template <class Row>
  PHASOR_DETAIL_DEVICE void fill(const Row& row, V* frame) const {
    publish(item<0>(operands), row, extents, frame);
    row.group.sync();
    if constexpr (FrameRank == 1) scan_together(row.group, frame, static_cast<int>(extents[0]));
    else scan_each_line(row.group, frame);
  }

 private:
  // Each thread sums a stretch of the row, learns the sum of the stretches before it, and adds that.
  template <class Group>
  PHASOR_DETAIL_DEVICE static void scan_together(const Group& g, V* line, int length) {
    const int stretch = ceil_div(length, Group::threads) | 1;  // odd, to keep clear of bank conflicts
    const int begin = lesser(g.thread * stretch, length), end = lesser(begin + stretch, length);
    compensated<V> own{}, before{};
    for (int i = begin; i < end; ++i) own.add(line[i]), line[i] = own;
    g.sync();
    for (int last = stretch - 1; last < begin; last += stretch) before.add(line[last]);
    g.sync();
    for (int i = begin; i < end; ++i) line[i] = wrapping_add(line[i], static_cast<V>(before));
  }

  template <class Group>
  PHASOR_DETAIL_DEVICE void scan_each_line(const Group& g, V* frame) const {
    int lines = 1, stride = 1;
    PHASOR_DETAIL_UNROLL
    for (int axis = -FrameRank; axis < 0; ++axis) {
      if (axis != Axis) lines *= static_cast<int>(extents[axis]);
      if (axis > Axis) stride *= static_cast<int>(extents[axis]);
    }
    const auto length = static_cast<int>(extents[Axis]);
    for (int line = g.thread; line < lines; line += Group::threads) {
      V* value = frame + line / stride * stride * length + line % stride;
      compensated<V> sum{};
      for (int i = 0; i < length; ++i, value += stride) sum.add(*value), *value = sum;
    }
  }
};

struct running_sum {
  template <class V, class Term>
  PHASOR_DETAIL_INLINE compensated<V> operator()(compensated<V>& sum, const Term& term) const {
    sum.add(term);
    return sum;
  }
};

template <int Axis>
struct cumsum_op {
  static constexpr const char* name = "cumsum";
  static constexpr footprint needs{
      .axes = -Axis, .operands = reads::in_full, .result = gives::whole_result, .walks = Axis, .carries = true};
  template <class Value>
  using result = stored_t<Value>;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  bool operator==(const cumsum_op&) const = default;

  template <class Design, int FrameRank, class E, class Operand>
  frame_cumsum<typename E::value_type, Axis, FrameRank, Operand> in_group(const E& e, const Operand& operand) const {
    return {trailing<FrameRank>(extents_of(e.shape()), 1), {{operand}}};
  }

  template <int Rank, class E, class Operand, class V = typename E::value_type>
  auto over_time(const E& e, const Operand& operand) const {
    using Sum = compensated_t<V>;
    return recurrence_over<Axis>(trailing<Rank>(extents_of(e.shape()), 1), e.extent(Axis), running_sum{},
                                 scalar_evaluator<Sum>{}, bundled(operand), strided<V, Rank>{}, strided<Sum, Rank>{});
  }

  // A long line is cut into segments: their totals are found, then summed in place, and each starts from those before
  // it.
  template <class Run, class E, int Rank, class V, class Operand>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Operand& operand) const {
    using Sum = compensated_t<V>;
    using Totals = memory_evaluator<Sum, Rank>;
    const index_t length = to.extents[Axis], segment = length <= 4096 ? greater<index_t>(length, 1) : 256,
                  segments = ceil_div(length, segment);
    const auto walk = [&](const Totals& totals, index_t count, const auto& values, const strided<Sum, Rank>& states) {
      const view_evaluator<pad_map<Axis>, Totals> before{
          pad_map<Axis>::make(count, 1, 0, segments, pad_mode::constant), {}, {{totals}}};
      run.recur(recurrence_over<Axis>(to.extents, segment, running_sum{}, before, bundled(operand), values, states));
    };
    if (segments <= 1) return walk({}, 0, item<0>(to.arrays), {});

    coords<Rank> extents = to.extents;
    extents[Axis] = segments;
    const strided<Sum, Rank> found = run.template scratch<Sum>(extents);
    const Totals totals{{found.data, found.strides, found.origin}};
    walk({}, 0, strided<no_value, Rank>{}, found);
    in_passes(run, e, destination<Rank, Sum>{extents, {{found}}}, totals);
    walk(totals, segments, item<0>(to.arrays), {});
  }

  // Summed from the far end, since the total less a running sum would lose the small gradients there.
  template <int Nth, class G, class... Unused>
  auto gradient(const G& g, const Unused&... /*unused*/) const {
    return flip<Axis>(make_node(*this, flip<Axis>(g)));
  }
};

}  // namespace detail

/// The running sum along an axis, with the shape of `x`. It is compensated, so its error does not grow with the length.
/// Integers and `bool` are summed as `index_t`.
template <int Axis = -1, expression X>
auto cumsum(const X& x) {
  return detail::make_node(detail::cumsum_op<detail::axis_from_end<Axis, X::rank>()>{}, detail::summable(x));
}

}  // namespace phasor
