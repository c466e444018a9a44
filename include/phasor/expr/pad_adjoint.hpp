// What padding's adjoint adds to the middle of a padded signal.
#pragma once
#include <phasor/expr/index_maps.hpp>
#include <phasor/expr/node.hpp>

namespace phasor::detail {

// Its operands are the two margins, of equal length, and its result is as long as the signal between them.
struct margins_op {
  static constexpr op_kind kind = op_kind::index_view;
  template <class Head, class Tail>
  using result = Head;

  pad_map<-1> padding;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& head, const shape<Rank>& /*tail*/) const {
    return with_extent(head, -1, padding.length);
  }
  bool operator==(const margins_op&) const = default;
};

}  // namespace phasor::detail
