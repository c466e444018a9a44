// The adjoint of padding: each element gathers the gradients at all the copies that padding made of it.
#pragma once
#include <phasor/kernels/overlap_folding_sink.hpp>
#include <phasor/ops/overlap_add.hpp>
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
    const auto head = greater<index_t>(-begin, 0), tail = greater<index_t>(end - padding.length, 0);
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

  position_range copies() const {
    return {greater(padding.begin, -padding.before), lesser(padding.end, padding.extent - padding.before)};
  }

  template <class Tables, class E, class Operand>
  pad_adjoint_evaluator<Axis, Operand> lower(Tables& /*tables*/, const E& /*e*/, const Operand& padded) const {
    return {padding, copies().begin, copies().end, {{padded}}};
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& /*padded*/) const {
    return view_through(padding, g);
  }
};

// An overlap-add and then that adjoint, as one operation that can end the kernel of its frames.
struct folded_sum_op {
  using sum_op = overlap_add_op<no_envelope>;
  static constexpr const char* name = sum_op::name;
  static constexpr footprint needs = sum_op::needs;
  template <class Value>
  using result = sum_op::result<Value>;
  template <class Design, class Frames>
  using layout = sum_op::layout<Design, Frames>;

  sum_op sum;
  pad_adjoint_op<-1> adjoint;

  template <int Rank>
  shape<Rank - 1> shape_of(const shape<Rank>& frames) const {
    return adjoint.shape_of(sum.shape_of(frames));
  }
  bool operator==(const folded_sum_op&) const = default;

  template <class Tables, class E, class Frames>
  auto lower(Tables& tables, const E& e, const Frames& frames) const {
    return adjoint.lower(tables, e, sum.lower(tables, e, frames));
  }

  template <int Nth, class G, class Y, class Frames>
  auto gradient(const G& g, const Y& y, const Frames& frames) const {
    return sum.gradient<Nth>(view_through(adjoint.padding, g), y, frames);
  }

  // A sink can fold margins that are shorter than a frame and mirror the signal once, or repeat its ends.
  template <class E>
  bool is_one_step(const E& e) const {
    const pad_map<-1>& padding = adjoint.padding;
    const overlap_geometry own = geometry(e);
    const index_t margin = greater(head_margin(), tail_margin(own)), end = adjoint.copies().end;
    const bool is_cut = padding.before < 0 || end < lesser(padding.length, reach(own));
    if (is_cut) return false;
    const bool mirrors_once =
        padding.period == 0 || (!padding.wraps() && margin <= padding.mirror + 1 - padding.length);
    const bool ends_in_margin = tail_margin(own) == 0 || reach(own) - own.width < end;
    return margin == 0 || (margin < own.width && own.width <= INT32_MAX / 8 && mirrors_once && ends_in_margin);
  }

  // The first step is of this type too, so that it needs no other kernel.
  template <class E>
  auto in_two_steps(const E& e) const {
    const auto unpadded = pad_map<-1>::make(sum.length, 0, 0, sum.length, pad_mode::constant);
    return make_node(adjoint, make_node(folded_sum_op{sum, {unpadded}}, operand_of(e)));
  }

  template <class E>
  overlap_geometry geometry(const E& e) const {
    overlap_geometry own = sum.geometry(e);
    own.offset += adjoint.padding.before;
    own.length = adjoint.padding.length;
    if (head_margin() > 0) own.head = head_margin() + 1;
    if (tail_margin(own) > 0) own.tail = lesser(tail_margin(own) + 1, own.length);
    return own;
  }

  template <class Tables, class E, class Frames>
  auto sum_of_held(Tables& /*tables*/, const E& e, const Frames& frames) const {
    return overlap_add_evaluator<typename E::value_type, E::rank, folded_margins, Frames>{
        {}, geometry(e), margins(geometry(e)), {}, {{frames}}};
  }

  template <class Layout, class Tables, class E, class Epilogue, class Destination>
  auto sink(Tables& /*tables*/, const E& e, const Epilogue& epilogue, const Destination& to) const {
    return overlap_folding_sink<typename E::value_type, Layout, Epilogue, Destination>{
        geometry(e), margins(geometry(e)), epilogue, to};
  }

 private:
  // Where the last frame ends, from the start of the signal.
  static index_t reach(const overlap_geometry& own) { return (own.frames - 1) * own.hop + own.width - own.offset; }

  index_t head_margin() const { return greater<index_t>(-adjoint.copies().begin, 0); }
  index_t tail_margin(const overlap_geometry& own) const {
    return greater<index_t>(lesser(adjoint.copies().end, reach(own)) - own.length, 0);
  }

  folded_margins margins(const overlap_geometry& own) const {
    const pad_map<-1>& padding = adjoint.padding;
    const index_t begin = own.offset, end = begin + own.length, far_pivot = 2 * begin + padding.mirror;
    const bool repeats = padding.period == 0;
    return {{{begin - head_margin(), begin}, repeats ? begin : far_pivot - padding.period, repeats},
            {{end, end + tail_margin(own)}, repeats ? end - 1 : far_pivot, repeats}};
  }
};

template <class E>
inline constexpr bool is_plain_sum_of_transforms = false;
template <class Frames>
inline constexpr bool is_plain_sum_of_transforms<node<overlap_add_op<no_envelope>, Frames>> = has_frames<Frames>;

// The gradient at the operand of `padding`, from that at its result, which must have its full shape.
template <int Axis, class G>
auto pad_adjoint(const pad_map<Axis>& padding, const G& gradient) {
  if constexpr (Axis == -1 && is_plain_sum_of_transforms<node_of<G>>)
    return make_node(folded_sum_op{gradient.op, {padding}}, operand_of(gradient));
  else return make_node(pad_adjoint_op<Axis>{padding}, as_node(gradient));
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
  static constexpr bool never_broadcasts = true;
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

  template <int Nth, class G, class Y, class Head, class Tail>
  auto gradient(const G& g, const Y& /*y*/, const Head& head, const Tail& /*tail*/) const {
    const index_t margin = padding.before, start = Nth == 0 ? 0 : margin + padding.length;
    return pad_to(pad_to(view_through(padding, g), margin, {.before = -start}), head.extent(-1));
  }
};

}  // namespace detail

/// What the margins add to the gradient of `pad(x, margin, margin, mode)`, for an x of this length along the last axis.
/// `head` and `tail` are the gradients at the two margins, and each element goes back to the sample that it copied.
/// They are [..., margin] and the result [..., length]. Throws a `shape_error` if their shapes differ or the length is
/// negative.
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
