// The sink that overlap-adds rows. A group carries the unfinished tail from frame to frame in shared memory, so there
// are no atomics, and each sample is summed in frame order whatever the launch shape.
#pragma once
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/fragments.hpp>
#include <phasor/kernels/overlap.hpp>

namespace phasor::detail {

// Elementwise work on the result, such as `x - istft(...)`, is the sink's epilogue. It finds the sum in its position.
template <int Rank, class V>
struct summed_position : coords<Rank> {
  V sum;
};

template <class V>
struct sink_value {
  using value_type = V;

  template <int Rank>
  PHASOR_DETAIL_INLINE V at(const summed_position<Rank, V>& position) const {
    return position.sum;
  }
};

// It takes each row in the layout `Rows`.
template <class V, class Rows, class Envelope, class Epilogue, class Destination>
class overlap_add_sink {
  static constexpr int rank = Destination::rank;

 public:
  static constexpr const char* name = "overlap-add";
  static constexpr int shared_bytes = Rows::size * sizeof(V);

  overlap_add_sink(const overlap_geometry& geometry, const Envelope& envelope, const strided<const V, rank>& carried,
                   const Epilogue& epilogue, const Destination& to)
      : geometry_{geometry},
        envelope_{envelope},
        carried_{carried},
        epilogue_{epilogue},
        to_{to},
        hop_{static_cast<int>(lesser(geometry.hop, geometry.width))},
        overlap_{static_cast<int>(geometry.width) - hop_},
        interior_begin_{greater(ceil_div(geometry.offset, geometry.hop),
                                envelope.corrects ? (geometry.width - 1) / geometry.hop - geometry.earlier : 0)},
        interior_end_{geometry.hop > geometry.width
                          ? 0
                          : lesser((geometry.offset + geometry.length) / geometry.hop, geometry.frames - 1)} {}

  index_t halo() const { return geometry_.halo(); }
  PHASOR_DETAIL_INLINE const Epilogue& epilogue() const { return epilogue_; }

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& frames, std::byte* state, const run_step& step) const {
    const Rows layout = layout_for<Rows>::make(row.group.thread, geometry_.width);
    const auto part = fetch(frames, row, layout);
    const bool first = step.is_first(), owned = step.is_owned();
    V* const sums = reinterpret_cast<V*>(state);
    const index_t frame = row.start[-2];
    const bool interior = interior_begin_ <= frame && frame < interior_end_;
    const auto whole = unclipped(layout);
    auto sum = make_fragment<V, decltype(unclipped(layout))>([&](int slot) { return convert<V>(part[slot]); });

    // The last row's second barrier orders these reads after its writes.
    const bool resumes = frame == 0 && geometry_.earlier > 0;
    if (resumes) resume(row.start, sums + hop_, unhoisted(whole));
    add_carried(sum, whole, sums + hop_, (first || frame == 0) && !resumes ? 0 : overlap_);
    row.group.sync();
    keep(sums, sum, whole, interior ? hop_ : 0);
    if (interior && owned) finish_interior(row.start, sum, whole);
    row.group.sync();
    if (!interior && owned) finish_edge(row.start, sums, row.group.thread, row.group.threads);
  }

 private:
  // Takes up a stream where its last chunk left off. Each thread copies only what it will read, so there is no barrier.
  template <class Layout>
  PHASOR_DETAIL_DEVICE void resume(const coords<rank + 1>& frame_start, V* carried, const Layout& layout) const {
    const V* const left = carried_.address(leading<rank>(frame_start));
    PHASOR_DETAIL_ROLLED
    for (int slot = 0; slot < Layout::slots; ++slot)
      if (const place position = layout.position(slot); layout.owns(slot) && position.is_before(overlap_))
        *position.in(carried) = *position.in(left);
  }

  template <class Layout>
  PHASOR_DETAIL_DEVICE void add_carried(fragment<V, Layout>& sum, const Layout& layout, const V* carried,
                                        int count) const {
    constexpr int width = Layout::width;
    if (width == 1 || (hop_ | overlap_) % width == 0) {
      for_each_owned<width>(clipped<Layout>{layout, count}, [&](int slot, place position) {
        const auto earlier = *reinterpret_cast<const packet<V, width>*>(position.in(carried));
        PHASOR_DETAIL_UNROLL
        for (int i = 0; i < width; ++i) sum[slot + i] = earlier.values[i] + sum[slot + i];
      });
    } else {
      for_each_owned(clipped<Layout>{unhoisted(layout), count},
                     [&](int slot, place position) { sum[slot] = *position.in(carried) + sum[slot]; });
    }
  }

  // Writes at least the sums from position `from` on.
  template <class Layout>
  PHASOR_DETAIL_DEVICE static void keep(V* sums, const fragment<V, Layout>& sum, const Layout& layout, int from) {
    constexpr int width = Layout::width;
    for_each_owned<width>(layout, [&](int slot, place position) {
      packet<V, width> kept;
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < width; ++i) kept.values[i] = sum[slot + i];
      if (!position.is_before(from - width + 1)) *reinterpret_cast<packet<V, width>*>(position.in(sums)) = kept;
    });
  }

  // Where the first sample of a frame falls in the output.
  PHASOR_DETAIL_DEVICE coords<rank> output_start(const coords<rank + 1>& frame_start) const {
    auto start = leading<rank>(frame_start);
    start[-1] = frame_start[-2] * geometry_.hop - geometry_.offset;
    return start;
  }

  // Exactly one hop of samples, all inside the output and under the steady envelope: straight from registers.
  template <class Layout>
  PHASOR_DETAIL_DEVICE void finish_interior(const coords<rank + 1>& frame_start, const fragment<V, Layout>& sum,
                                            const Layout& layout) const {
    const coords<rank> start = output_start(frame_start);
    const clipped<Layout> finished{layout, hop_};
    to_.store(start, finished, make_fragment<typename Epilogue::value_type, clipped<Layout>>([&](int slot) {
                return epilogue_.at(summed_position<rank, V>{along_row(start, finished.position(slot)), sum[slot]});
              }));
  }

  // Trimmed samples, an incomplete envelope, the last frame's tail, and zeros where no frame reaches.
  PHASOR_DETAIL_DEVICE void finish_edge(const coords<rank + 1>& frame_start, const V* sums, int thread,
                                        int threads) const {
    const index_t frame = frame_start[-2], end = geometry_.first_finished_by(frame + 1);
    summed_position<rank, V> position{output_start(frame_start), {}};
    const index_t origin = position[-1];
    PHASOR_DETAIL_ROLLED
    for (position[-1] = geometry_.first_finished_by(frame) + thread; position[-1] < end; position[-1] += threads) {
      const index_t index = position[-1] - origin;
      position.sum = index < geometry_.width ? envelope_.corrected(sums[index], geometry_, frame, index) : V{};
      to_.store(position, epilogue_.at(position));
    }
  }

  overlap_geometry geometry_;
  Envelope envelope_;
  strided<const V, rank> carried_;
  Epilogue epilogue_;
  Destination to_;
  int hop_, overlap_;
  index_t interior_begin_, interior_end_;
};

}  // namespace phasor::detail
