// fold_margins: what padding's adjoint adds to the middle of a padded signal.
#pragma once
#include <phasor/ops/pad.hpp>

namespace phasor {
namespace detail {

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
