// The adjoint of padding: each element gathers the gradients at all the copies that padding made of it.
#pragma once
#include <phasor/ops/pad.hpp>

namespace phasor {
namespace detail {

template <int Axis, class Operand>
struct pad_adjoint_evaluator {
  using value_type = stored_t<typename Operand::value_type>;
  pad_map<Axis> padding;
  index_t begin, end;  // the copies that the padded array has, counted from the start of the unpadded one
  pack<Operand> operands;

  // An element has copies a period apart, and so has its mirror image. With no period, only the ends have copies.
  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    const index_t length = padding.length, period = padding.period, own = length == 1 ? 0 : position[Axis];
    const index_t image = padding.mirror - own;
    const index_t from = period > 0 || own == 0 ? begin : greater(own, begin);
    const index_t to = period > 0 || own == length - 1 ? end : lesser(own + 1, end);
    value_type sum{};
    coords<R> copy = position;
    PHASOR_DETAIL_ROLLED
    for (int mirrored = 0; mirrored <= (length <= image && image < period); ++mirrored) {
      const index_t ahead = period == 0 ? 0 : ((mirrored ? image : own) - from) % period;
      PHASOR_DETAIL_ROLLED
      for (index_t x = from + ahead + (ahead < 0 ? period : 0); x < to; x += greater<index_t>(period, 1)) {
        copy[Axis] = x + padding.before;
        sum = sum + item<0>(operands).at(copy);
      }
    }
    return sum;
  }

  // Elements that are too far from the ends to have been copied.
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(coords<R> position, index_t count) const {
    const index_t first = position[Axis], last = Axis == -1 ? first + count - 1 : first;
    const index_t head = greater<index_t>(-begin, 0), tail = greater<index_t>(end - padding.length, 0);
    const index_t copied = head + tail == 0 ? 0 : greater(head, tail) + 1;
    position[Axis] += padding.before;
    return padding.length > 1 && first >= greater(copied, begin) && last < lesser(padding.length - copied, end) &&
           item<0>(operands).is_run(position, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(coords<R> position) const {
    position[Axis] += padding.before;
    return [from = item<0>(operands).run(position)](place offset) { return value_type{} + from(offset); };
  }
};

template <int Axis>
struct pad_adjoint_op {
  static constexpr const char* name = "the gradient of pad";
  static constexpr footprint needs{.axes = -Axis, .operands = reads::elsewhere};
  template <class Value>
  using result = stored_t<Value>;

  pad_map<Axis> padding;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& padded) const {
    return with_extent(padded, Axis, padding.length);
  }
  bool operator==(const pad_adjoint_op&) const = default;

  template <class Tables, class E, class Operand>
  pad_adjoint_evaluator<Axis, Operand> lower(Tables& /*tables*/, const E& /*e*/, const Operand& padded) const {
    const index_t before = padding.before;
    return {padding, greater(padding.begin, -before), lesser(padding.end, padding.extent - before), {{padded}}};
  }
};

// The gradient at the operand of `padding`, from that at its result, which must have its full shape.
template <int Axis, class G>
auto pad_adjoint(const pad_map<Axis>& padding, const G& gradient) {
  return make_node(pad_adjoint_op<Axis>{padding}, as_node(gradient));
}

// Each sample gathers the parts of the margins that padding would have copied from it.
template <class V, class Head, class Tail>
struct margins_evaluator : no_runs<margins_evaluator<V, Head, Tail>> {
  using value_type = V;
  pad_map<-1> padding;
  index_t margin;
  pack<Head, Tail> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const index_t length = padding.length, sample = length == 1 ? 0 : position[-1];
    V sum{};
    if (margin == 0 || (margin < sample && sample < length - 1 - margin)) return sum;

    // A sample has copies a period apart, and so has its mirror image. With no period, only the ends have copies.
    const index_t image = padding.mirror - sample, step = greater<index_t>(padding.period, 1);
    const bool repeats = padding.period > 0, has_image = length <= image && image < padding.period;
    coords<R> copy = position;
    PHASOR_DETAIL_ROLLED
    for (int mirrored = 0; mirrored <= has_image; ++mirrored) {
      const index_t base = mirrored ? image : sample;
      PHASOR_DETAIL_ROLLED
      for (copy[-1] = margin + base - step; copy[-1] >= 0 && (repeats || sample == 0); copy[-1] -= step)
        sum += item<0>(operands).at(copy);
      PHASOR_DETAIL_ROLLED
      for (copy[-1] = base + (mirrored ? 0 : step) - length; copy[-1] < margin && (repeats || sample == length - 1);
           copy[-1] += step)
        sum += item<1>(operands).at(copy);
    }
    return sum;
  }
};

// Its operands are the two margins, of equal length, and its result is as long as the signal between them.
struct margins_op {
  static constexpr const char* name = "fold_margins";
  static constexpr footprint needs{.axes = 1, .operands = reads::elsewhere};
  template <class Head, class Tail>
  using result = Head;

  pad_map<-1> padding;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& head, const shape<Rank>& /*tail*/) const {
    return with_extent(head, -1, padding.length);
  }
  bool operator==(const margins_op&) const = default;

  template <class Tables, class E, class Head, class Tail>
  margins_evaluator<typename E::value_type, Head, Tail> lower(Tables& /*tables*/, const E& /*e*/, const Head& head,
                                                              const Tail& tail) const {
    return {{}, padding, padding.before, {{head}, {tail}}};
  }
};

}  // namespace detail

/// What the margins add to the gradient of `pad(x, margin, margin, mode)`, for an x of this length along the last axis.
/// `head` and `tail` are the gradients at the two margins, and each element goes back to the sample that it copied.
template <expression Head, expression Tail>
auto fold_margins(const Head& head, const Tail& tail, index_t length, pad_mode mode) {
  using namespace detail;
  static_assert(Head::rank >= 1 && Head::rank == Tail::rank && std::is_same_v<value_of<Head>, value_of<Tail>>,
                "phasor: fold_margins takes two margins of one rank and one element type.");
  require_at_least(0, length, "fold_margins", "the length");
  if (head.shape() != tail.shape())
    fail<shape_error>({"fold_margins: the shapes ", head.shape(), " and ", tail.shape(), " are not equal"});
  const index_t margin = mode == pad_mode::constant ? 0 : head.extent(-1);
  const auto padding = pad_map<-1>::make(length, margin, margin, checked_size("fold_margins", 2, margin, length), mode);
  return make_node(margins_op{padding}, as_node(head), as_node(tail));
}

}  // namespace phasor
