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

/// What `assign(gpu, destination, e)` would run, counting any overlap between the two. It needs no GPU.
template <class Destination, class E>
schedule explain(const Destination& destination, const E& e) {
  return detail::explained(detail::as_tied(destination), detail::as_tied(e));
}

/// The same, for a new destination.
template <class E>
schedule explain(const E& e) {
  const auto from = detail::as_tied(e);
  return explain(from.parts.apply([](const auto&... part) { return tie(detail::imagined_destination(part)...); }),
                 from);
}

}  // namespace phasor
