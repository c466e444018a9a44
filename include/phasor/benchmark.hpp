// phasor.hpp, with benchmark: the time of an expression or a callable on an executor.
#pragma once
#include <phasor/phasor.hpp>

// The rest.
#include <phasor/exec/sampler.hpp>
#include <phasor/plan/traffic.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cuda_stopwatch.hpp>
#endif

namespace phasor {
namespace detail {

template <class Executor, class To, class From>
timing timed_assignment(sampler<Executor>& method, const Executor& ex, const To& to, const From& from) {
  schedule plan = explain(to, from);
  timing result = method.measure([&] { assign(ex, to, from); }, least_traffic(to, from));
  result.schedule = std::move(plan);
  return result;
}

}  // namespace detail

/// Times `assign(ex, destination, e)`, which it runs many times, and waits for the executor.
///
/// `e` is an expression or a `tie` of several, and `destination` is as for `assign`. Unless `options` state the bytes,
/// they are those of the destination plus the distinct bytes of the tensors and views in `e`.
///
/// Throws `argument_error` for an option out of its range or a stream that is being captured, `out_of_memory` if there
/// is no room for the floor's copy or the cache flush, `cuda_error` if CUDA fails, and whatever `assign` throws.
template <executor Executor, class Destination, class E>
  requires(!std::is_same_v<E, benchmark_options>)
timing benchmark(const Executor& ex, const Destination& destination, const E& e,
                 const benchmark_options& options = {}) {
  detail::sampler method{ex, options};
  return detail::timed_assignment(method, ex, detail::as_tied(destination), detail::as_tied(e));
}

/// Times the assignment of `e`, an expression or a `tie` of several, to new tensors of the types that `evaluate` gives.
/// Allocating them is not timed. The options and the errors are those of the overload that takes a destination.
template <executor Executor, class E>
  requires(!std::is_invocable_v<E&>)
timing benchmark(const Executor& ex, const E& e, const benchmark_options& options = {}) {
  detail::sampler method{ex, options};
  const auto from = detail::as_tied(e);
  const auto to = from.parts.apply(
      [&]<class... Es>(const Es&... es) { return tie(tensor<detail::element_t<Es>, Es::rank>{ex, es.shape()}...); });
  return detail::timed_assignment(method, ex, to, from);
}

/// Times `work()`, which it calls many times, and waits for the executor.
///
/// On a GPU, `work` must queue its kernels on `ex.stream()`. The result has a bandwidth and a floor only if
/// `options.bytes` states the memory traffic of one call.
///
/// Throws as the overloads for expressions do, and `cuda_error` if a launch in `work` fails. An exception from `work`
/// is passed on once the stream is idle again.
template <executor Executor, class Work>
  requires std::is_invocable_v<Work&>
timing benchmark(const Executor& ex, Work&& work, const benchmark_options& options = {}) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Work&>>;
  static_assert(!detail::is_a<detail::node, Result> && !detail::is_a<detail::tied, Result>,
                "phasor: this callable only builds an expression, so assign it there or pass the expression itself.");
  return detail::sampler{ex, options}.measure([&] { static_cast<void>(work()); }, 0);
}

PHASOR_DETAIL_USAGE(benchmark, "pass an executor first: benchmark(ex, e[, options]).")

}  // namespace phasor
