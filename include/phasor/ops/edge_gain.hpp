// What an overlap-add's envelope does to the ends of a signal, on its own.
#pragma once
#include <phasor/expr/view.hpp>
#include <phasor/ops/overlap_add.hpp>

namespace phasor::detail {

template <class Real, class Count>
struct edge_gain_evaluator {
  using value_type = Real;

  overlap_geometry geometry;  // but for the number of frames
  window_envelope<Real> envelope;
  pack<Count> operands;

  template <int R>
  PHASOR_DETAIL_INLINE Real at(const coords<R>& position) const {
    const overlap_geometry own = geometry_at(position);
    const index_t sample = own.sample_at(position[-1]), last = own.finished_by(sample);
    return last < 0 ? 1 : envelope.corrected(Real{1}, own, last, sample - last * own.hop);
  }

  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    const overlap_geometry own = geometry_at(position);
    const bool is_past = own.sample_at(position[-1]) >= (own.frames - 1) * own.hop + own.width;
    return !envelope.corrects || is_past || own.is_steady(position[-1], count);
  }

  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& /*position*/) const {
    return [](place /*offset*/) { return Real{1}; };
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE overlap_geometry geometry_at(const coords<R>& position) const {
    overlap_geometry own = geometry;
    own.frames = item<0>(operands).at(position);
    return own;
  }
};

// The factor by which the sum's envelope corrects each of its samples, which is 1 except near the ends. Its operand is
// the number of frames, with a last axis of extent 1.
template <class Real>
struct edge_gain_op {
  static constexpr const char* name = "the envelope";
  static constexpr footprint needs{.axes = 1, .operands = reads::elsewhere};
  template <class Count>
  using result = Real;

  overlap_add_op<envelope_tables> sum;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& frames) const {
    return with_extent(frames, -1, sum.length);
  }
  bool operator==(const edge_gain_op&) const = default;

  template <class Tables, class E, class Count>
  edge_gain_evaluator<Real, Count> lower(Tables& tables, const E& /*e*/, const Count& frames) const {
    return {{0, sum.envelope.squares.size(), sum.hop, sum.offset, sum.length},
            sum.envelope.template lower<Real>(tables),
            {{frames}}};
  }
};

// For `length` samples from `offset` on. `frames` is a number, or one for each signal.
template <class Real, class Count>
auto edge_gain(const envelope_tables& envelope, index_t hop, const Count& frames, index_t offset, index_t length) {
  static_assert(std::is_integral_v<value_of<Count>>, "phasor: edge_gain takes a whole number of frames.");
  require_at_least(0, offset, "edge_gain", "the offset");
  require_at_least(0, length, "edge_gain", "the length");
  checked_size("edge_gain", 1, offset, length);
  return make_node(edge_gain_op<Real>{{hop, offset, length, envelope}}, with_trailing_axes<1>(as_node(frames)));
}

}  // namespace phasor::detail
