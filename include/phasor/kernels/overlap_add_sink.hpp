// The sink that overlap-adds rows. A group carries the unfinished tail from frame to frame in shared memory, so there
// are no atomics, and each sample is summed in frame order whatever the launch shape. If the block's frames are
// abreast, each group adds up those of its neighbours instead, in the same order.
#pragma once
#include <phasor/kernels/density.hpp>
#include <phasor/kernels/overlap.hpp>
#include <phasor/kernels/turn.hpp>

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
        resumed_{geometry.earlier > 0 ? overlap_ : 0} {
    start_interior_at(greater(geometry.first_whole_hop(),
                              envelope.corrects ? (geometry.width - 1) / geometry.hop - geometry.earlier : 0));
  }

  index_t halo() const { return geometry_.halo(); }
  template <class Root>
  sink_layout memory_layout() const {
    const bool is_interleaved = (densest_axes(to_) & axis_bit(-2)) != 0;
    return {is_interleaved ? channel_axis : 0, shared_bytes, fits_in_exchange && geometry_.earlier == 0};
  }
  PHASOR_DETAIL_INLINE const Epilogue& epilogue() const { return epilogue_; }

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& frames, std::byte* state, const run_step& step) const {
    const Rows layout = layout_for<Rows>::make(row.group.thread, geometry_.width);
    const auto part = fetch(frames, row, layout);
    const bool owned = step.is_owned();
    V* sums = reinterpret_cast<V*>(state);
    const index_t frame = row.start[-2];
    const bool interior = is_interior(frame);
    const auto whole = unclipped(layout);
    auto sum = make_fragment<V, decltype(unclipped(layout))>([&](int slot) { return convert<V>(part[slot]); });

    int kept_from = interior ? hop_ : 0;
    if (has_frames_abreast(row)) {
      if constexpr (turning<Row> && fits_in_exchange) {
        add_neighbours(row, sum, unhoisted(whole), state,
                       !owned     ? 0
                       : interior ? hop_
                                  : hop_ + overlap_,
                       hop_, [](const auto& /*frame_before*/) {});
        sums = reinterpret_cast<V*>(row.group.exchange);
        if (interior) kept_from = Rows::size;
      }
    } else {  // the last row's second barrier orders these reads after its writes
      if (frame == 0 && resumed_ > 0) resume(row.start, sums + hop_, unhoisted(whole));
      add_carried(sum, whole, sums + hop_, frame == 0 ? resumed_ : step.is_first() ? 0 : overlap_, hop_);
    }
    row.group.sync();
    finish_interior(row, sum, whole, interior && owned);
    keep(sums, sum, whole, kept_from);
    row.group.sync();
    if (!interior && owned) finish_edge(row.start, sums, row.group.thread, row.group.threads);
  }

 protected:
  static constexpr bool fits_in_exchange =
      fits_exchange<V, Rows::size, typename Rows::design> &&
      alignof(packet<V, Rows::width>) <= alignof(complex<typename Rows::design::real>);

  void start_interior_at(index_t frame) {
    interior_begin_ = frame;
    interior_count_ = static_cast<std::uint64_t>(greater<index_t>(geometry_.whole_hops() - frame, 0));
  }
  PHASOR_DETAIL_DEVICE bool is_interior(index_t frame) const {
    return static_cast<std::uint64_t>(frame - interior_begin_) < interior_count_;
  }

  // What sums start from. Adding 0 would turn -0 into 0.
  template <class Layout>
  PHASOR_DETAIL_DEVICE static fragment<V, Layout> nothing() {
    V zero{};
    if constexpr (floating<V>) zero = -zero;
    return make_fragment<V, Layout>([&](int /*slot*/) { return zero; });
  }

  // Takes up a stream where its last chunk left off. Each thread copies only what it will read, so there is no barrier.
  template <class Layout>
  PHASOR_DETAIL_DEVICE void resume(const coords<rank + 1>& frame_start, V* carried, const Layout& layout) const {
    const V* const left = carried_.address(leading<rank>(frame_start));
    PHASOR_DETAIL_ROLLED
    for (int slot = 0; slot < Layout::slots; ++slot)
      if (const place position = layout.position(slot); layout.owns(slot) && position.is_before(overlap_))
        *position.in(carried) = *position.in(left);
  }

  // `carried` lies a multiple of `shift` into a row.
  template <class Layout>
  PHASOR_DETAIL_DEVICE void add_carried(fragment<V, Layout>& sum, const Layout& layout, const V* carried, int count,
                                        int shift) const {
    constexpr int width = Layout::width;
    if (width == 1 || (shift | hop_ | overlap_) % width == 0) {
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

  // Replaces a frame by the first `count` sums from its start on. Each group lays its frame out in its exchange buffer.
  // The block's last groups then keep theirs from `kept_from` on as their state, where its first groups find them at
  // the next step. meanwhile(frame_before) may read them too.
  template <class Row, class Layout, class F>
  PHASOR_DETAIL_DEVICE void add_neighbours(const Row& row, fragment<V, Layout>& sum, const Layout& layout,
                                           std::byte* state, int count, int kept_from, const F& meanwhile) const {
    using design = typename Row::design;
    constexpr int groups = design::groups_per_block, width = Layout::width;
    const auto& g = row.group;
    const auto own = static_cast<int>(block_of_groups<design>::member(opaque(g.block.thread())) / design::threads);
    const auto frame_before = [&](int back) {
      return back <= own ? reinterpret_cast<V*>(g.exchange - back * design::exchange_size)
                         : reinterpret_cast<V*>(state + (groups - back) * row.turns.state_pitch);
    };
    g.sync();
    store_packets(frame_before(0), layout, sum);
    g.block.sync({});

    meanwhile(frame_before);
    sum = nothing<Layout>();
    PHASOR_DETAIL_ROLLED
    for (auto back = static_cast<int>(lesser<index_t>(row.turns.overlapping, row.start[-2])); back >= 0; --back)
      add_carried(sum, layout, frame_before(back) + back * hop_, lesser(count, hop_ + overlap_ - back * hop_), hop_);
    g.block.sync({});

    if (own + row.turns.overlapping < groups) return;
    const auto keep_term = [&](int /*slot*/, place position) {
      *reinterpret_cast<packet<V, width>*>(position.in(reinterpret_cast<V*>(state))) =
          *reinterpret_cast<const packet<V, width>*>(position.in(frame_before(0)));
    };
    for_each_owned<width>(layout, keep_term, kept_from);
  }

  // Writes at least the sums from position `from` on.
  template <class Layout>
  PHASOR_DETAIL_DEVICE static void keep(V* sums, const fragment<V, Layout>& sum, const Layout& layout, int from) {
    constexpr int width = Layout::width;
    const auto write = [&](int slot, place position) {
      if (!position.is_before(from - width + 1))
        store_packet<width>(position.in(sums), [&](int i) { return sum[slot + i]; });
    };
    for_each_owned<width>(layout, write, from);
  }

  // Where the first sample of a frame falls in the output.
  PHASOR_DETAIL_DEVICE coords<rank> output_start(const coords<rank + 1>& frame_start) const {
    auto start = leading<rank>(frame_start);
    start[-1] = frame_start[-2] * geometry_.hop - geometry_.offset;
    return start;
  }

  // Exactly one hop of samples, all inside the output and under the steady envelope: straight from registers.
  template <class Row, class Layout>
  PHASOR_DETAIL_DEVICE void finish_interior(const Row& row, const fragment<V, Layout>& sum, const Layout& layout,
                                            bool is_due) const {
    if constexpr (turning<Row>) {
      const auto finish = [&](const coords<rank>& position, const V& total) {
        to_.store(position, epilogue_.at(summed_position<rank, V>{position, total}));
      };
      if (row.turns.stores) return store_turned(row, output_start(row.start), is_due ? hop_ : 0, layout, sum, finish);
    }
    if (!is_due) return;
    const coords<rank> start = output_start(row.start);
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
  int resumed_;  // sums that a stream's last chunk left
  index_t interior_begin_ = 0;
  std::uint64_t interior_count_ = 0;
};

}  // namespace phasor::detail
