// What a workload is written with.
#pragma once
#include "executor.hpp"
#include "workload.hpp"

namespace bench {

template <class T, int Rank>
array array_of(const ph::tensor<T, Rank>& values, bool is_batched) {
  array floats{reinterpret_cast<float*>(values.data()), {}, is_batched};
  for (int axis = 0; axis < Rank; ++axis) floats.shape.push_back(values.extent(axis));
  if constexpr (!std::is_same_v<T, float>) floats.shape.push_back(2);
  return floats;
}

// Uniform in [low, high). The first axis of an input that is `batched` counts the items.
template <int Rank>
ph::tensor<float, Rank> random_input(referee& judge, const std::string& name, const ph::shape<Rank>& shape, float low,
                                     float high, bool batched = true) {
  const ph::tensor<float, Rank> values{executor(), shape};
  const auto count = static_cast<std::size_t>(values.size());
  copy(values.data(), uniform(count, low, high).data(), count * sizeof(float));
  judge.add_input(name, array_of(values, batched));
  return values;
}

inline auto random_signal(referee& judge, const sizes& size) {
  return random_input(judge, "x", ph::shape{size.batch, size.samples()}, -1, 1);
}

inline auto random_bins(referee& judge, const sizes& size, const std::string& name, float low, float high) {
  return random_input(judge, name, ph::shape{size.batch, size.frames, size.bins()}, low, high);
}

// n_fft, as a run-time length or as the fixed one that it must equal.
template <ph::index_t N>
auto length_of(const sizes& size) {
  if constexpr (N == ph::runtime_length) {
    return ph::index_t{size.n_fft};
  } else {
    if (size.n_fft != N) throw std::invalid_argument{"this workload's n_fft is fixed at " + std::to_string(N)};
    return ph::fixed<N>;
  }
}

// Whole frames, a Hann window on both sides, and no envelope.
template <class Length>
auto plain_framing(Length n_fft, const sizes& size) {
  return ph::framing{n_fft, {.hop = size.hop, .convention = ph::convention::tensorflow}};
}

inline costs costs_of(const ph::schedule& plan) {
  return {plan.kernels + plan.cufft_calls, plan.cufft_calls, plan.scratch_bytes};
}

// formula() gives the expression. It is called for each assignment, so the timings include building it.
template <class Formula>
contest contest_of(const sizes& size, const Formula& formula, contender reference) {
  using E = decltype(formula());
  const ph::tensor<typename E::value_type, E::rank> y{executor(), formula().shape()};
  return {array_of(y, size.batch > 0), [y, formula](float* /*y*/) { ph::assign(executor(), y, formula()); },
          costs_of(ph::explain(y, formula())), std::move(reference)};
}

inline void measure(referee& judge, const contest& entries) {
  judge.check(entries);
  judge.time(entries);
}

// formula(n_fft) with a fixed length, beside the same with a run-time length, which goes through cuFFT.
template <ph::index_t N, class Formula>
void measure_fusion(referee& judge, const sizes& size, const Formula& formula, double tolerance = 1e-5) {
  const auto fused = formula(length_of<N>(size));
  const auto staged = formula(length_of<ph::runtime_length>(size));
  const ph::tensor<typename decltype(fused)::value_type, decltype(fused)::rank> y{executor(), fused.shape()};
  measure(judge, {.result = array_of(y, size.batch > 0),
                  .phasor = [&](float* /*y*/) { ph::assign(executor(), y, fused); },
                  .plan = costs_of(ph::explain(y, fused)),
                  .reference = [&](float* /*y*/) { ph::assign(executor(), y, staged); },
                  .tolerance = tolerance});
}

}  // namespace bench
