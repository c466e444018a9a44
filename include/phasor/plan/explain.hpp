// explain: the planner, run against a backend that only takes notes.
#pragma once
#include <iosfwd>
#include <phasor/plan/checks.hpp>
#include <phasor/plan/planner.hpp>
#include <string>
#include <vector>

namespace phasor {

/// What a GPU would run for an assignment.
struct schedule {
  index_t kernels = 0;           ///< launches of phasor's own kernels
  index_t cufft_calls = 0;       ///< for run-time lengths
  index_t fused_transforms = 0;  ///< FFTs inside those kernels
  std::size_t scratch_bytes = 0;
  std::vector<std::string> stages;  ///< a line each, in order
};

[[gnu::cold]] inline std::string to_string(const schedule& plan) {
  const auto count = [](index_t n, const char* noun) { return detail::message({n, noun, n == 1 ? "" : "s"}); };
  std::string text =
      detail::message({count(plan.kernels, " kernel"), ", ", count(plan.fused_transforms, " fused transform"), ", ",
                       count(plan.cufft_calls, " cuFFT call"), ", ", plan.scratch_bytes, " bytes of scratch"});
  for (std::size_t i = 0; i < plan.stages.size(); ++i) text += detail::message({"\n  ", i + 1, ". ", plan.stages[i]});
  return text;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const schedule& plan) {
  return stream << to_string(plan);
}

template <class Traits, int Rank>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const shape<Rank>& extents) {
  return stream << to_string(extents);
}

namespace detail {

class note_taker {
 public:
  static constexpr bool fuses = true;
  schedule notes;

  // Addresses that no machine has, so that pieces of scratch differ from each other and from all real memory.
  void* scratch(std::size_t bytes) {
    notes.scratch_bytes += bytes;
    const std::uintptr_t address = std::exchange(unused_, unused_ + bytes / 256 * 256 + 256);
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void zero(void* /*data*/, std::size_t bytes) { notes.stages.push_back(message({"clear ", bytes, " bytes"})); }

  template <class Real>
  const Real* table(const detail::table& /*values*/) {
    return nullptr;
  }

  template <class Destination, class Source>
  void pointwise(const Destination& to, const Source& /*source*/, element_range /*range*/) {
    ++notes.kernels;
    notes.stages.push_back(message({"pointwise over ", {to.extents.at, Destination::rank}}));
  }

  template <class Destination, class Reduction>
  void reduce(const Destination& to, const Reduction& source, element_range /*range*/) {
    ++notes.kernels;
    constexpr int rank = Destination::rank;
    notes.stages.push_back(message({"reduction over ", {source.extents.at, rank}, " to ", {to.extents.at, rank}}));
  }

  template <class Stage>
  void recur(const Stage& stage) {
    ++notes.kernels;
    notes.stages.push_back(message({"recurrence of ", stage.segment, " steps for ", {stage.walks.at, Stage::rank}}));
  }

  template <class Kernel>
  void rows(Kernel kernel) {
    ++notes.kernels;
    std::string steps;
    for_each_evaluator(kernel.source, [&](const auto& e) { note_fused(e, steps); });
    constexpr bool adds = decltype(kernel.sink)::shared_bytes > 0;
    notes.stages.push_back(
        message({"fused: ", steps, adds ? "overlap-add" : "store", "; ", kernel.rows,
                 Kernel::design::takes_columns ? " columns, " : " rows, ", Kernel::design::threads, " threads each"}));
  }

  template <class Stage>
  void tiles(Stage stage) {
    stage.fit_tiles(gpu_tile_bytes, true);
    notes.scratch_bytes += stage.scratch_bytes();
    notes.kernels += stage.tiles() + stage.carrying_tiles();
    std::string steps;
    stage.for_each_buffer([&]<class E>(const E& e) {
      notes.kernels += stage.tiles();
      if constexpr (tiled<E>) {
        notes.cufft_calls += stage.tiles();
        steps += message({"pointwise, cuFFT ", name_of(E::tiled_kind), " ", e.n, ", "});
      } else {
        steps += reduces<std::remove_cvref_t<decltype(item<0>(e.operands))>> ? "reduction, " : "pointwise, ";
      }
    });
    notes.stages.push_back(message({"tiled: ", steps, "pointwise; ", stage.rows(), " rows in ", stage.tiles(),
                                    stage.tiles() == 1 ? " tile" : " tiles"}));
  }

 private:
  std::uintptr_t unused_ = std::uintptr_t{1} << 62;

  template <class E>
  void note_fused(const E& /*e*/, std::string& steps) {
    if constexpr (fused<E> && requires { E::step_name; }) steps += message({E::step_name, ", "});
  }

  template <fft_kind Kind, class Design, bool Filled, class Operand>
  void note_fused(const transform_evaluator<Kind, Design, Filled, Operand>& /*e*/, std::string& steps) {
    ++notes.fused_transforms;
    steps += message({name_of(Kind), " ", Design::points * (is_real(Kind) ? 2 : 1), ", "});
  }
};

template <class To, class From>
[[gnu::cold]] schedule explained(const To& to, const From& from) {
  note_taker backend;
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
