// The overlap-add sink for a sum whose margins are folded. Away from a signal's ends it does as its base does.
//
// A group's sums start at the first sample that is not finished. Near the ends that sample stays where it is while the
// frames move on, and each frame is folded as it is added. So the sums never cover more than a frame, and the margins
// need no memory of their own.
#pragma once
#include <phasor/kernels/overlap_add_sink.hpp>

namespace phasor::detail {

template <class V, class Rows, class Epilogue, class Destination>
class overlap_folding_sink : public overlap_add_sink<V, Rows, flat_envelope, Epilogue, Destination> {
  using base = overlap_add_sink<V, Rows, flat_envelope, Epilogue, Destination>;
  using base::epilogue_, base::geometry_, base::hop_, base::overlap_, base::to_;
  static constexpr int rank = Destination::rank;

 public:
  // A frame that is being folded lies in the exchange buffer, or else behind the sums.
  static constexpr int shared_bytes = (base::fits_in_exchange ? 1 : 2) * base::shared_bytes;

  overlap_folding_sink(const overlap_geometry& geometry, const folded_margins& margins, const Epilogue& epilogue,
                       const Destination& to)
      : base{geometry, {}, {}, epilogue, to}, margins_{margins} {
    // An interior frame also expects the sums to start where the frame before it did.
    this->start_interior_at(greater(ceil_div(geometry.offset, geometry.hop) + 1, geometry.first_whole_hop()));
  }

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& frames, std::byte* state, const run_step& step) const {
    const Rows layout = layout_for<Rows>::make(row.group.thread, geometry_.width);
    const auto part = fetch(frames, row, layout);
    const index_t frame = row.start[-2];
    const bool owned = step.is_owned(), interior = this->is_interior(frame);
    const auto whole = unclipped(layout);
    auto sum = make_fragment<V, decltype(unclipped(layout))>([&](int slot) { return convert<V>(part[slot]); });

    if (has_frames_abreast(row)) {
      if constexpr (turning<Row> && base::fits_in_exchange)
        this->add_neighbours(row, sum, unhoisted(whole), state, interior && owned ? hop_ : 0, 0,
                             [&](const auto& frame_before) {
                               if (!interior && owned) finish_abreast(row, frame_before);
                             });
    } else {
      V* const sums = reinterpret_cast<V*>(state);
      V* const terms = base::fits_in_exchange ? reinterpret_cast<V*>(row.group.exchange) : sums + Rows::size;
      int shift = hop_;
      row.group.sync();
      if (!interior) {
        store_packets(terms, unhoisted(whole), sum);
        sum = base::template nothing<decltype(unclipped(layout))>();
        shift = static_cast<int>(
            lesser(geometry_.first_finished_by(frame) - geometry_.first_finished_by(frame - 1), geometry_.width));
      }
      this->add_carried(sum, whole, sums + shift, frame == 0 || step.is_first() ? 0 : hop_ + overlap_ - shift, shift);
      row.group.sync();
      base::keep(sums, sum, whole, interior ? hop_ : 0);
      row.group.sync();
      if (!interior) fold(row, terms, sums, owned);
    }
    this->finish_interior(row, sum, whole, interior && owned);
  }

 private:
  PHASOR_DETAIL_DEVICE V with_terms(V sum, index_t position, index_t frame, const V* terms) const {
    const index_t start = frame * geometry_.hop;
    margins_.for_each_term(geometry_.offset + position, {start, start + geometry_.width},
                           [&](index_t term) { sum = sum + terms[term - start]; });
    return sum;
  }

  // Adding 0 gives a sum of zeros one sign, however it was started.
  PHASOR_DETAIL_DEVICE void finish(const coords<rank>& position, const V& sum) const {
    to_.store(position, epilogue_.at(summed_position<rank, V>{position, sum + V{}}));
  }

  // Adds a frame to the sums, and writes those that it finishes, with zeros where no frame reaches.
  template <class Row>
  PHASOR_DETAIL_DEVICE void fold(const Row& row, const V* terms, V* sums, bool owned) const {
    const index_t frame = row.start[-2], first = geometry_.first_finished_by(frame);
    const index_t finished = owned ? geometry_.first_finished_by(frame + 1) - first : 0;
    const index_t reached = lesser(geometry_.width, geometry_.length - first);
    auto position = leading<rank>(row.start);
    PHASOR_DETAIL_ROLLED
    for (index_t i = row.group.thread; i < greater(finished, reached); i += row.group.threads) {
      position[-1] = first + i;
      V sum{};
      if (i < reached) sums[i] = sum = with_terms(sums[i], position[-1], frame, terms);
      if (i < finished) finish(position, sum);
    }
  }

  // The samples that a frame finishes, from it and its neighbours.
  template <class Row, class Neighbours>
  PHASOR_DETAIL_DEVICE void finish_abreast(const Row& row, const Neighbours& frame_before) const {
    const index_t frame = row.start[-2], end = geometry_.first_finished_by(frame + 1);
    auto position = leading<rank>(row.start);
    PHASOR_DETAIL_ROLLED
    for (position[-1] = geometry_.first_finished_by(frame) + row.group.thread; position[-1] < end;
         position[-1] += row.group.threads) {
      V sum{};
      PHASOR_DETAIL_ROLLED
      for (auto back = static_cast<int>(lesser<index_t>(row.turns.overlapping, frame)); back >= 0; --back)
        sum = with_terms(sum, position[-1], frame - back, frame_before(back));
      finish(position, sum);
    }
  }

  folded_margins margins_;
};

}  // namespace phasor::detail
