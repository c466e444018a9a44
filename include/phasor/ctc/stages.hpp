// Runs CTC on an executor, with scratch from the registry.
#pragma once
#include <phasor/ctc/host_loops.hpp>
#include <phasor/ctc/kernels.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

// Stands for the gradient when only the loss is wanted.
struct loss_only {};

template <class T, class Backend, class... Extents>
T* scratch_array(Backend& backend, Extents... extents) {
  return static_cast<T*>(backend.scratch(bytes_of<T>(shape{extents...})));
}

// e in memory: where it is, unless it is lazy or `must_copy`.
template <class Backend, class E>
auto in_memory(Backend& backend, const E& e, bool must_copy = false) {
  using T = element_t<E>;
  if constexpr (memory_leaf<E>)
    if (!must_copy) return strided<const T, E::rank>{e.op.data, e.op.strides};
  const auto copy = scratch_leaf<T>(backend, e.shape());
  planner{backend}.assign(tie(copy), tie(e));
  return strided<const T, E::rank>{copy.op.data, copy.op.strides};
}

// Borrows what any executor needs, with room for this many items' lattices, and queues the frames' softmax sums.
template <class Backend, class Logit>
void start_ctc(Backend& backend, ctc_problem<Logit>& problem, index_t lattices) {
  using Real = computed_t<Logit>;
  const index_t batch = problem.batch, frames = problem.most_frames, labels = problem.most_labels;
  problem.sums = scratch_array<softmax_sum<Real>>(backend, batch, frames);
  problem.labels = scratch_array<int>(backend, batch, labels);
  problem.item = scratch_array<ctc_item>(backend, batch);
  problem.frames = scratch_array<ctc_frame<Real>>(backend, batch, frames);
  if (lattices > 0) {
    problem.by_class = scratch_array<ctc_occurrence>(backend, batch, labels);
    problem.label_states = scratch_array<split_log<Real>>(backend, lattices, 2, frames, labels);
    problem.total = scratch_array<split_log<Real>>(backend, batch);
  }
  const auto logits = make_node(
      memory_op<const Logit, 3>{problem.logits.data, {batch, frames, problem.classes}, problem.logits.strides, {}, {}});
  const softmax_sum<Real> nothing{-split_log<Real>::infinity, 0};
  planner{backend}.assign(tie(packed_leaf(problem.sums, shape{batch, frames})),
                          tie(reduce<-1>(join_softmax_sums{}, nothing, map(start_softmax_sum{}, logits))));
}

// How many items' lattices fit half the registry. A block beyond its limit would be freed after each call, which waits.
template <class Logit>
index_t lattices_at_once(const ctc_problem<Logit>& problem) {
  const std::size_t each = bytes_of<split_log<computed_t<Logit>>>(shape{2, problem.most_frames, problem.most_labels});
  const auto fit = static_cast<index_t>(global_cache().stats().limit / 2 / greater<std::size_t>(each, 1));
  return ceil_div(problem.batch, ceil_div(problem.batch, clamped<index_t>(fit, 1, problem.batch)));  // in equal turns
}

template <class Executor, class Logit, class Targets, class Gradient>
void run_ctc(const Executor& /*ex*/, backend<Executor>& gpu, ctc_problem<Logit> problem, const Targets& targets,
             const Gradient& gradient) {
  constexpr bool has_gradient = !std::is_same_v<Gradient, loss_only>;
  const index_t at_once = has_gradient ? lattices_at_once(problem) : problem.batch;
  start_ctc(gpu, problem, has_gradient ? at_once : 0);
  ctc_walk_kernel<Logit> walk{problem};
  if (!walk.edge_fits())
    walk.long_edges = scratch_array<split_log<computed_t<Logit>>>(gpu, walk.blocks(), walk.edge_size());
  gpu.run(ctc_setup_kernel<Logit, Targets>{problem, targets});
  for (index_t first = 0; first < problem.batch; first += at_once) {
    walk.problem = problem.at(first, 0);
    walk.problem.batch = lesser(at_once, problem.batch - first);
    gpu.run(walk);
    if constexpr (has_gradient) {
      const Gradient slopes{gradient.data, gradient.strides, first * gradient.strides[0]};
      gpu.run(ctc_gradient_kernel<Logit, std::remove_pointer_t<decltype(gradient.data)>>{walk.problem, slopes});
    }
  }
}

// A thread takes an item from start to end, so there is a lattice for each thread and not for each item.
template <class Logit, class Targets, class Gradient>
void run_ctc(const host_executor& ex, backend<host_executor>& host, ctc_problem<Logit> problem, const Targets& targets,
             const Gradient& gradient) {
  constexpr bool has_gradient = !std::is_same_v<Gradient, loss_only>;
  const bool worth_threads = index_t{problem.most_frames} * (problem.most_labels + problem.classes) >= 4096;
  const int threads = worth_threads ? static_cast<int>(lesser<index_t>(problem.batch, ex.threads())) : 1;
  start_ctc(host, problem, has_gradient ? threads : 0);
  const index_t positions = problem.most_labels + 8;  // the spare ones keep threads off each other's cache lines
  auto* const states = scratch_array<ctc_states<computed_t<Logit>>>(host, threads, positions);

  parallel_for(problem.batch, threads, [&](int thread, index_t index) {
    const auto one = problem.at(index, thread);
    const ctc_item measured = one.measure(targets, index);
    one.set_up(measured, one.copy_labels(targets, index, measured, 0, 1), 0, 1);
    const auto walk = [&](bool backward) {
      return ctc_walk_on_this_thread(one, {*one.item, backward}, states + thread * positions);
    };
    one.finish(one.item->status, walk(false));
    if constexpr (has_gradient) {
      walk(true);
      ctc_gradient_on_this_thread(one, gradient, index);
    }
  });
}

}  // namespace phasor::detail
