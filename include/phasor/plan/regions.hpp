// Which parts of an expression one stage can compute, decided from its type.
//
// A region is a subtree whose rows depend only on the same rows of its leaves, and whose transforms all run the same
// way: fused by one group design, or tiled through the executor's FFT.
#pragma once
#include <phasor/expr/banded.hpp>
#include <phasor/expr/filter.hpp>
#include <phasor/expr/transform.hpp>
#include <phasor/kernels/fragments.hpp>

namespace phasor::detail {

struct tiled_region {};

template <class Transform, class Op = typename Transform::op_type>
using design_of = fft_design<precision_t<typename Transform::value_type>, Op::fixed_n / (is_real(Op::which) ? 2 : 1),
                             Op::design_axis>;

template <class E, bool Fuses>
struct region_trait;
template <class E, bool Fuses>
using region_of = typename region_trait<E, Fuses>::type;

template <class E, bool ThroughViews>
struct layout_trait;
template <class E, bool ThroughViews = false>
using layout_of = typename layout_trait<E, ThroughViews>::type;

// Whether a group of this design can lay a whole row of E out in its exchange buffer.
template <class E, class Design>
concept publishable =
    std::is_same_v<typename layout_of<E>::design, Design> && fits_exchange<element_t<E>, layout_of<E>::size, Design>;

// Whether E can be computed in the same stage as its operands' transforms.
template <class E, bool Fuses>
inline constexpr bool joins_region = keeps_rows<E>;
template <class F, class Operand, bool Fuses>
inline constexpr bool joins_region<node<filter_op<-1, F>, Operand>, Fuses> =
    std::is_same_v<region_of<Operand, Fuses>, tiled_region> || publishable<Operand, region_of<Operand, Fuses>>;
template <class Operand, bool Fuses>
inline constexpr bool joins_region<node<cumsum_op<-1>, Operand>, Fuses> =
    publishable<Operand, region_of<Operand, Fuses>>;
template <int Axis, class F, class Operand, bool Fuses>
inline constexpr bool joins_region<node<mix_op<Axis, F>, Operand>, Fuses> =
    requires { region_of<Operand, Fuses>::threads; };

// The region of the first transform that the root reaches row by row; void if there is none.
template <class Op, class... Operands, bool Fuses>
struct region_trait<node<Op, Operands...>, Fuses>
    : std::conditional_t<joins_region<node<Op, Operands...>, Fuses>, first_type<region_of<Operands, Fuses>...>,
                         first_type<>> {};
template <fft_kind Kind, index_t N, int Axis, class Operand, bool Fuses>
struct region_trait<node<transform_op<Kind, N, Axis>, Operand>, Fuses>
    : std::conditional<Fuses && N != runtime_length, design_of<node<transform_op<Kind, N, Axis>, Operand>>,
                       tiled_region> {};

// These work on a whole row, so they can only be in the region that holds it.
constexpr bool needs_whole_row(op_kind kind) {
  return kind == op_kind::transform || kind == op_kind::filter || kind == op_kind::cumsum || kind == op_kind::mix;
}

template <class Region, class E, bool Fuses>
inline constexpr bool reaches_region = false;
template <class Region, class Op, class... Operands, bool Fuses>
inline constexpr bool reaches_region<Region, node<Op, Operands...>, Fuses> =
    needs_whole_row(Op::kind) ? std::is_same_v<Region, region_of<node<Op, Operands...>, Fuses>>
                              : keeps_rows<node<Op, Operands...>> && (reaches_region<Region, Operands, Fuses> || ...);

// Outside a region, these have kernels of their own.
template <class E>
inline constexpr bool walks_an_axis =
    E::kind == op_kind::reduce || E::kind == op_kind::cumsum || E::kind == op_kind::recur;

// An array that a filter can read as it is.
template <class E>
concept plain_memory = memory_leaf<E> && !narrow<element_t<E>>;

// Whether E holds anything that the pointwise kernel cannot compute.
template <class E>
inline constexpr bool needs_stages = false;
template <class Op, class... Operands>
inline constexpr bool needs_stages<node<Op, Operands...>> =
    Op::kind == op_kind::transform || Op::kind == op_kind::mix || walks_an_axis<node<Op, Operands...>> ||
    (Op::kind == op_kind::filter && !(plain_memory<Operands> && ...)) || (needs_stages<Operands> || ...);

// The axis along which E holds a region that `turned` can bring to the rows; 0 if there is none.
template <class E, bool Fuses>
inline constexpr int column_axis = 0;
template <int Axis, class Operand, bool Fuses>
inline constexpr int column_axis<node<view_op<swap_map<Axis, -1>>, Operand>, Fuses> =
    std::is_void_v<region_of<Operand, Fuses>> ? 0 : Axis;
template <class Op, class... Operands, bool Fuses>
  requires(Op::kind == op_kind::elementwise || picks_along_axis<node<Op, Operands...>>)
inline constexpr int column_axis<node<Op, Operands...>, Fuses> = [] {
  int axis = 0;
  return ((axis = axis == 0 && Operands::rank == node<Op, Operands...>::rank ? column_axis<Operands, Fuses> : axis),
          ..., axis);
}();

// The first overlap-add of a region that the root reaches elementwise; void if there is none. It can be a stage's sink.
template <class E, bool Fuses>
struct sink_trait : first_type<> {};
template <class E, bool Fuses>
using sink_of = typename sink_trait<E, Fuses>::type;

template <class Op, class... Operands, bool Fuses>
  requires(Op::kind == op_kind::elementwise)
struct sink_trait<node<Op, Operands...>, Fuses> : first_type<sink_of<Operands, Fuses>...> {};
template <class Op, class Frames, bool Fuses>
  requires(Op::kind == op_kind::overlap_add && !std::is_void_v<region_of<Frames, Fuses>>)
struct sink_trait<node<Op, Frames>, Fuses> : first_type<node<Op, Frames>> {};

template <class E>
inline constexpr bool keeps_width =
    E::kind == op_kind::elementwise || std::is_same_v<typename E::op_type, view_op<roll_map<-1>>> ||
    (needs_whole_row(E::kind) && !requires { E::op_type::changes_width; } && joins_region<E, true>);

// The layout in which a fused region's first transform leaves its rows. Unless `ThroughViews`, only one that the root
// reaches at an unchanged width counts, so that the root's rows have exactly that layout's size.
template <class Op, class... Operands, bool ThroughViews>
struct layout_trait<node<Op, Operands...>, ThroughViews>
    : std::conditional_t<keeps_width<node<Op, Operands...>> || ThroughViews,
                         first_type<layout_of<Operands, ThroughViews>...>, first_type<>> {};
template <fft_kind Kind, index_t N, int Axis, class Operand, bool ThroughViews>
struct layout_trait<node<transform_op<Kind, N, Axis>, Operand>, ThroughViews>
    : first_type<output_layout<Kind, design_of<node<transform_op<Kind, N, Axis>, Operand>>>> {};

template <class E>
inline constexpr bool has_exact_layout = !std::is_void_v<layout_of<E>>;

// Whether each row of E is no wider than the widest of its operands', or has one element.
template <class E>
inline constexpr bool never_widens = E::kind == op_kind::elementwise || picks_along_axis<E> ||
                                     std::is_same_v<typename E::op_type, view_op<prefix_map>> ||
                                     std::is_same_v<typename E::op_type, banded_op<widening::never>> ||
                                     std::is_same_v<typename E::op_type, banded_op<widening::seldom>>;

// Whether the type of E shows that its rows are no wider than a layout. A part from another region shows nothing, as it
// will be memory by the time that the kernel is built.
template <class E, class Layout>
inline constexpr bool is_within = false;
template <class Op, class... Operands, class Layout>
inline constexpr bool is_within<node<Op, Operands...>, Layout> = [] {
  using E = node<Op, Operands...>;
  if constexpr (!std::is_same_v<region_of<E, true>, typename Layout::design>)
    return E::rank == 0 || std::is_same_v<Op, view_op<insert_map<-1>>>;
  else if constexpr (has_exact_layout<E>) return layout_of<E>::size <= Layout::size;
  else if constexpr (never_widens<E>) return (is_within<Operands, Layout> && ...);
  else return Op::kind == op_kind::reduce;
}();

template <class E>
concept fits_layout = is_within<E, layout_of<E, true>>;

// The layout in which a sink takes the rows of E.
template <class E>
using sink_layout = std::conditional_t<has_exact_layout<E>, layout_of<E>, clipped<layout_of<E, true>>>;

// A banded matrix also takes rows that are narrower than their layout, such as another's result.
template <class E, class Design>
concept publishable_in_part = std::is_same_v<typename layout_of<E, true>::design, Design> && fits_layout<E> &&
                              fits_exchange<element_t<E>, layout_of<E, true>::size, Design>;
template <widening Widens, class Operand, bool Fuses>
inline constexpr bool joins_region<node<banded_op<Widens>, Operand>, Fuses> =
    std::is_same_v<region_of<Operand, Fuses>, tiled_region> || publishable_in_part<Operand, region_of<Operand, Fuses>>;

}  // namespace phasor::detail
