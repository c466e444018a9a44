// assign, prepare, evaluate and to_vector: where an expression meets an executor.
#pragma once
#include <phasor/core/host_allocation.hpp>
#include <phasor/exec/host_executor.hpp>
#include <phasor/exec/tracer.hpp>
#include <phasor/plan/checks.hpp>
#include <phasor/plan/planner.hpp>
#include <vector>

namespace phasor {
namespace detail {

template <class Executor, class From>
inline constexpr bool is_upload = false;
template <class Executor, class T, int Rank>
inline constexpr bool is_upload<Executor, tied<node<memory_op<T, Rank, known_space::host>>>> =
    Executor::space == memory_space::device;

template <class Backend, class To, class T, int Rank>
void upload(Backend& backend, const To& to, const node<memory_op<T, Rank, known_space::host>>& from) {
  using V = std::remove_const_t<T>;
  if (to.size() == 0) return;
  const V* packed = from.op.data;
  std::unique_ptr<V[]> copy;
  if (!is_packed(from)) {
    copy =
        allocating("assign", from.size(), [&] { return std::make_unique<V[]>(static_cast<std::size_t>(from.size())); });
    packed = copy.get();
    const auto array = destination_of(packed_leaf(copy.get(), from.shape()));
    evaluate_on_this_thread(array, from.op.lower(backend, from), {0, from.size()});
  }
  const std::size_t bytes = sizeof(V) * static_cast<std::size_t>(from.size());
  if (std::is_same_v<V, element_t<To>> && to.size() == from.size() && is_packed(to))
    return backend.upload(to.op.data, packed, bytes);
  auto* const staged = static_cast<V*>(backend.scratch(bytes));
  backend.upload(staged, packed, bytes);
  copy_stage(backend, destination_of(to), packed_leaf(staged, from.shape()));
}

template <class Executor, class To, class From>
void run_assignment(const Executor& ex, const To& to, const From& from, bool preparing) {
  constexpr bool uploads = is_upload<Executor, From>;
  if constexpr (assignment<To, From>::compiles() && views_are_in<Executor::space, To>() &&
                views_are_in<uploads ? memory_space::host : Executor::space, From>()) {
    assignment<To, From>::check(to, from);
    require_tensors_in(Executor::space, to);
    if constexpr (!uploads) require_tensors_in(Executor::space, from);
    const traced_call traced{preparing ? "phasor::prepare " : "phasor::assign ", item<0>(to.parts).shape()};

    // Views may read std::complex as phasor::complex; the fences stop the compiler moving the user's accesses past
    // ours.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    backend<Executor> runner{ex};
    runner.preparing = preparing;
    if constexpr (uploads) upload(runner, item<0>(to.parts), item<0>(from.parts));
    else planner{runner}.assign(to, from);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
}

}  // namespace detail

/// Evaluates `e` into `destination`, broadcasting it to that shape. The destination is a tensor, a view or a slice of
/// one, and may overlap the operands. With `tie` on both sides, several results share their work. A GPU executor queues
/// the work and returns; given a bare host view as `e`, it uploads it.
///
/// Throws `shape_error` if `e` does not broadcast, and `argument_error` if a destination overlaps itself or another, or
/// a tensor is in the other memory space. Nothing is written in those cases. It may also throw `out_of_memory` or
/// `cuda_error`.
template <executor Executor, class Destination, class E>
void assign(const Executor& ex, const Destination& destination, const E& e) {
  detail::run_assignment(ex, detail::as_tied(destination), detail::as_tied(e), false);
}

/// Makes the plans, tables and scratch that the same `assign` will need, and writes nothing. It throws what that
/// `assign` would.
template <executor Executor, class Destination, class E>
void prepare(const Executor& ex, const Destination& destination, const E& e) {
  detail::run_assignment(ex, detail::as_tied(destination), detail::as_tied(e), true);
}

/// Evaluates `e` into a new tensor of its shape in the executor's memory. Like `assign`, it does not wait for a GPU,
/// and it throws the same errors.
template <executor Executor, expression E>
auto evaluate(const Executor& ex, const E& e) {
  tensor<detail::element_t<detail::node_of<E>>, E::rank> result{ex, e.shape()};
  assign(ex, result, e);
  return result;
}

/// Evaluates `e`, waits for the executor, and returns the elements in row-major order as a `std::vector`. It throws
/// what `assign` would.
template <executor Executor, expression E>
auto to_vector(const Executor& ex, const E& e) {
  using T = detail::element_t<detail::node_of<E>>;
  const tensor<T, E::rank> packed = [&] {
    if constexpr (std::is_same_v<E, tensor<T, E::rank>>) return e;
    else return evaluate(ex, e);
  }();
  detail::require_tensors_in(Executor::space, tie(packed));

  // std::vector<bool> has no bytes to copy to.
  using Stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;
  auto values = detail::zeroed_vector<Stored>("to_vector", e.size());
  if (!values.empty()) detail::backend<Executor>{ex}.download(values.data(), packed.data(), sizeof(T) * values.size());
  if constexpr (std::is_same_v<T, bool>)
    return detail::allocating("to_vector", e.size(), [&] { return std::vector<bool>(values.begin(), values.end()); });
  else return values;
}

}  // namespace phasor
