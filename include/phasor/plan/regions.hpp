// Which parts of an expression one stage can compute, decided from its type.
//
// A region is a subtree whose rows depend only on the same rows of its leaves, and whose transforms all run the same
// way: fused by one group design, or tiled through the executor's FFT.
#pragma once
#include <phasor/expr/transform.hpp>
#include <phasor/kernels/fragments.hpp>

namespace phasor::detail {

struct tiled_region {};

template <class Transform, class Op = typename Transform::op_type>
using design_of = fft_design<precision_t<typename Transform::value_type>, Op::fixed_n / (is_real(Op::which) ? 2 : 1)>;

template <class E, bool Fuses>
struct region_trait;
template <class E, bool Fuses>
using region_of = typename region_trait<E, Fuses>::type;

// The region of the first transform that the root reaches row by row; void if there is none.
template <class Op, class... Operands, bool Fuses>
struct region_trait<node<Op, Operands...>, Fuses>
    : std::conditional_t<keeps_rows<node<Op, Operands...>>, first_type<region_of<Operands, Fuses>...>, first_type<>> {};
template <fft_kind Kind, index_t N, class Operand, bool Fuses>
struct region_trait<node<transform_op<Kind, N>, Operand>, Fuses>
    : std::conditional<Fuses && N != runtime_length, design_of<node<transform_op<Kind, N>, Operand>>, tiled_region> {};

template <class Region, class E, bool Fuses>
inline constexpr bool reaches_region = false;
template <class Region, class Op, class... Operands, bool Fuses>
inline constexpr bool reaches_region<Region, node<Op, Operands...>, Fuses> =
    Op::kind == op_kind::transform
        ? std::is_same_v<Region, region_of<node<Op, Operands...>, Fuses>>
        : keeps_rows<node<Op, Operands...>> && (reaches_region<Region, Operands, Fuses> || ...);

// The first overlap-add of a region that the root reaches elementwise; void if there is none. It can be a stage's sink.
template <class E>
struct sink_trait : first_type<> {};
template <class E>
using sink_of = typename sink_trait<E>::type;

template <class Op, class... Operands>
  requires(Op::kind == op_kind::elementwise)
struct sink_trait<node<Op, Operands...>> : first_type<sink_of<Operands>...> {};
template <class Op, class Frames>
  requires(Op::kind == op_kind::overlap_add && !std::is_void_v<region_of<Frames, false>>)
struct sink_trait<node<Op, Frames>> : first_type<node<Op, Frames>> {};

// The layout in which a fused region's first transform leaves its rows. Unless `ThroughViews`, only one that the root
// reaches elementwise counts, so that the root's rows have exactly that layout's size.
template <class E, bool ThroughViews>
struct layout_trait;
template <class E, bool ThroughViews = false>
using layout_of = typename layout_trait<E, ThroughViews>::type;

template <class Op, class... Operands, bool ThroughViews>
struct layout_trait<node<Op, Operands...>, ThroughViews>
    : std::conditional_t<Op::kind == op_kind::elementwise || ThroughViews,
                         first_type<layout_of<Operands, ThroughViews>...>, first_type<>> {};
template <fft_kind Kind, index_t N, class Operand, bool ThroughViews>
struct layout_trait<node<transform_op<Kind, N>, Operand>, ThroughViews>
    : first_type<output_layout<Kind, design_of<node<transform_op<Kind, N>, Operand>>>> {};

template <class E>
inline constexpr bool has_exact_layout = !std::is_void_v<layout_of<E>>;

// The layout in which a sink takes the rows of E.
template <class E>
using sink_layout = std::conditional_t<has_exact_layout<E>, layout_of<E>, clipped<layout_of<E, true>>>;

}  // namespace phasor::detail
