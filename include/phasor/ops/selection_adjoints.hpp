// The gradients of running extremes and medians, and of order statistics, which select among their values.
#pragma once
#include <phasor/ops/extreme_filter.hpp>
#include <phasor/ops/filter_adjoint.hpp>
#include <phasor/ops/median.hpp>

namespace phasor::detail {

// ---- A filter that selects one of its neighbours. As in PyTorch's max_pool1d, the first of equals takes it all.

template <class F>
struct selected_offset : builtin_functor {
  static constexpr const char* name = F::name;
  F selects;

  template <class T>
  PHASOR_DETAIL_INLINE int operator()(const neighbours<T>& around) const {
    const T selected = selects(around);
    int offset = -around.before();
    PHASOR_DETAIL_ROLLED
    while (offset < around.after() && around[offset] != selected && !is_nan(around[offset])) ++offset;
    return offset;
  }
  bool operator==(const selected_offset& other) const { return same_functor(selects, other.selects); }
};

struct share_of_selected {
  static constexpr bool reads_neighbours = false;

  template <class V>
  PHASOR_DETAIL_INLINE V operator()(V g, const neighbours<int>& offsets, index_t element) const {
    return neighbour_index(offsets, offsets[0]) == element ? g : V{};
  }
};

template <int Axis, class F, class G, class X>
  requires std::same_as<F, ranked> || std::same_as<F, running_extreme<1>> || std::same_as<F, running_extreme<-1>>
auto adjoint(const filter_op<Axis, F, false>& op, const G& g, const X& x) {
  const auto offsets = make_node(filter_op<Axis, selected_offset<F>, false>{{{}, op.functor}, op.around}, x);
  return make_node(filter_shares_op<Axis, share_of_selected>{{}, op.around}, g, offsets);
}

// ---- A median or a quantile, which lies between two values that are next to each other in order.

struct one_of_two : rank_search {
  static constexpr const char* name = "the gradient of a quantile";
  int nth;

  template <class T>
  PHASOR_DETAIL_INLINE T of(const in_order<T>& found, int /*count*/) const {
    return nth == 0 ? found.previous : found.value;
  }
};

// Each of the two passes its share to the first element that has its value. That is found as the nearest, since another
// kernel that computes it again may round it differently.
template <int Axis, class Statistic, class G, class X>
auto adjoint(const filter_op<Axis, order_statistic<Statistic>, true>& op, const G& g, const X& x) {
  const double upper = op.functor.of(in_order<double>{0, 1}, static_cast<int>(op.around.width()));
  const auto share = [&](int nth, double weight) {
    const order_statistic<one_of_two> search{{{{}, op.functor.below}, upper == 1 ? 1 : nth}};
    const auto value = make_node(filter_op<Axis, order_statistic<one_of_two>, true>{search, op.around}, x);
    return where(counting_along<Axis>(x.extent(Axis)) == argmin<Axis>(abs(x - value), keepdims), g * weight, 0);
  };
  return share(0, 1 - upper) + share(1, upper);
}

}  // namespace phasor::detail
