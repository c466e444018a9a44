// A stage that is being planned: what lowering finds out about it, and the destination that is then safe to write.
#pragma once
#include <phasor/core/function_ref.hpp>
#include <phasor/kernels/passes.hpp>
#include <phasor/plan/aliasing.hpp>
#include <phasor/plan/reasons.hpp>
#include <phasor/plan/timeline.hpp>

namespace phasor::detail {

template <class Backend>
concept explaining = Backend::explains;

template <class T, class Backend, int Rank>
[[gnu::noinline]] node<memory_op<T, Rank>> scratch_leaf(Backend& backend, const shape<Rank>& extents) {
  return packed_leaf(static_cast<T*>(backend.scratch(bytes_of<T>(extents))), extents);
}

template <class Backend, class Destination, class Source>
void pointwise_stage(Backend& backend, const Destination& to, const Source& source) {
  passes_over<Backend>{{}, &backend}.pointwise(to, source);
}

template <class Backend, class Destination, class Leaf>
void copy_stage(Backend& backend, const Destination& to, const Leaf& from) {
  pointwise_stage(backend, to, from.op.lower(backend, from));
}

struct findings {
  const array_ref *written = nullptr, *written_end = nullptr;
  bool reads_destination = false, guessed_wrong = false;
  index_t slot_bytes = 0;
};

inline void require_small_frame(index_t elements) {
  if (elements > INT32_MAX / 2)
    fail<shape_error>({"a frame of ", elements, " elements is too large for a fused kernel, so evaluate() it first"});
}

inline error lets_look_alike() {
  return error{"phasor cannot tell two lets of this formula apart, so evaluate() the value of one first"};
}

// What lowering knows at run time about the place of a node in its stage.
struct site {
  findings* stage;
  double uses;           // how many elements of the node the stage asks for
  bool in_step = false;  // each only for the position being written
  reason why{};          // there are no frames here
  int number = 0;        // of the stage, for shared_values
  const index_t* row_extents = nullptr;
  index_t rows = 1, signals = 1;
  void* tile_steps = nullptr;
  timeline* time = nullptr;
  time_reach reach{};  // of the stage's result into the node

  // The same place, in a stage whose `extents` have an axis after those of the rows. They must outlast it.
  template <int Rank>
  site on_rows(int stage_number, const coords<Rank>& extents, void* steps) const {
    site at = *this;
    at.number = stage_number;
    at.row_extents = extents.at;
    at.rows = row_count(extents);
    at.tile_steps = steps;
    return at;
  }
};

template <class Backend, int Rank, class... T>
class stage : public findings {
 public:
  stage(Backend& backend, const destination<Rank, T...>& to) : backend_{backend}, to_{to} {
    written_end = written = arrays_;
    to.arrays.apply([&](const strided<T, Rank>&... array) {
      ((arrays_[written_end++ - written] = array_at<T, Rank>(array.data, to.extents, array.strides)), ...);
    });
  }

  site root(const reason& why = {}) {
    return {this, static_cast<double>(row_count(to_.extents) * to_.extents[-1]), true, why};
  }

  void write(function_ref<void, const destination<Rank, T...>&> launch) {
    if (!reads_destination) return launch(to_);
    const shape<Rank> extents{to_.extents};
    const auto spares = pack_of(scratch_leaf<T>(backend_, extents)...);
    launch(spares.apply([](const auto&... spare) { return destination_of(spare...); }));
    if constexpr (explaining<Backend>)
      backend_.note_scratch("the result", extents, (sizeof(T) + ...), {"the destination", "overlaps an operand"});
    unrolled<sizeof...(T)>([&](auto index) {
      constexpr int i = decltype(index)::value;
      copy_stage(backend_, destination<Rank, nth_type<i, T...>>{to_.extents, {{item<i>(to_.arrays)}}}, item<i>(spares));
    });
  }

 private:
  Backend& backend_;
  const destination<Rank, T...>& to_;
  array_ref arrays_[sizeof...(T)];
};

}  // namespace phasor::detail
