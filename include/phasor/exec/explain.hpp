// explain: the planner, run against a backend that only takes notes.
#pragma once
#include <phasor/exec/registry.hpp>
#include <phasor/plan/checks.hpp>
#include <phasor/plan/schedule.hpp>

namespace phasor {
namespace detail {

template <class To, class From>
[[gnu::cold]] schedule explained(const To& to, const From& from) {
  note_taker<> backend;
  backend.notes.registry_limit = registry::stats().limit;
  if constexpr (assignment<To, From>::compiles()) {
    assignment<To, From>::check(to, from);
    planner{backend}.assign(to, from);
  }
  return backend.notes;
}

template <class E, class T = element_t<E>>
node<memory_op<T, E::rank>> imagined_destination(const E& e) {
  return packed_leaf(static_cast<T*>(nullptr), e.shape());
}

}  // namespace detail

/// The kernels, cuFFT calls and scratch that `assign(gpu, destination, e)` would use, allowing for any overlap between
/// the two. It needs no GPU and runs nothing. Throws `shape_error` or `argument_error` where that `assign` would for
/// its shapes or overlaps.
template <class Destination, class E>
schedule explain(const Destination& destination, const E& e) {
  return detail::explained(detail::as_tied(destination), detail::as_tied(e));
}

/// The kernels, cuFFT calls and scratch that a GPU would use to evaluate `e` into a new tensor. It needs no GPU and
/// runs nothing. Print the result with `<<`.
template <class E>
schedule explain(const E& e) {
  const auto from = detail::as_tied(e);
  return explain(from.parts.apply([](const auto&... part) { return tie(detail::imagined_destination(part)...); }),
                 from);
}

}  // namespace phasor
