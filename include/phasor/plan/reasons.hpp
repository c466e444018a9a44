// Why a value goes to scratch, in the words that `explain` prints.
#pragma once
#include <phasor/plan/placement.hpp>

namespace phasor::detail {

struct reason {
  const char *subject = nullptr, *predicate = nullptr;
};

inline constexpr reason it_is_broadcast{"it", "is broadcast, and would be computed again for each use"};
inline constexpr reason it_is_too_large{"it", "is too large for the threads of one frame"};
inline constexpr reason it_is_read_repeatedly{"each of its elements", "is read many times"};
inline constexpr reason it_has_long_lines{"its lines", "are long, so it has a kernel of its own"};

template <class E>
inline constexpr reason reads_across_frames{E::op_type::name, "reads it across frames"};

// `outer` is what took the stage's frames away on the way down to E, if anything did.
template <class E, bool Fuses>
constexpr reason why_apart(const reason& outer) {
  if constexpr (stored_reference<E>) return {"let", "shares it among several kernels"};
  else if constexpr (!ends_a_stage<E, Fuses>)
    return {E::op_type::name, "needs a whole axis, and has kernels of its own"};
  else if constexpr (has_columns<E, Fuses> && !has_frames<E, Fuses>)
    return {"the next kernel", "works along another axis"};
  else if constexpr (!has_frames<E, Fuses>) return {sink_of<E, Fuses>::op_type::name, "ends its kernel"};
  else
    return outer.subject ? outer
                         : reason{"its frames", "differ in length, precision or shape from those of the next kernel"};
}

// The first operation in E that is more than a map or a view.
template <class E>
inline constexpr const char* main_operation = nullptr;
template <class Op, class... Operands>
inline constexpr const char* main_operation<node<Op, Operands...>> = [] {
  const char* found = nullptr;
  if constexpr (Op::needs.result != gives::cheap_elements) found = Op::name;
  return ((found = found ? found : main_operation<Operands>), ..., found);
}();

// "abs2 of rfft"
template <class E>
[[gnu::cold]] std::string description_of() {
  if constexpr (E::arity == 0) return "a copy of an array";
  else if constexpr (requires(const E& e) { e.op.map.inverse(); }) return description_of<operand_type<E>>();
  else if constexpr (!is_cheap<E> || !main_operation<E>) return message({"the result of ", E::op_type::name});
  else return message({E::op_type::name, " of ", main_operation<E>});
}

}  // namespace phasor::detail
