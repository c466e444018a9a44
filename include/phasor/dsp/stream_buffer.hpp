// The rows that a stream works in, which grow to fit its largest chunk.
#pragma once
#include <phasor/exec/assign.hpp>
#include <phasor/ops/concat.hpp>
#include <phasor/ops/slice.hpp>
#include <vector>

namespace phasor::detail {

template <class Sample, int BatchRank>
class stream_buffer {
 public:
  explicit stream_buffer(const shape<BatchRank>& batch) : batch_{batch} {}

  // Two streams with one state would corrupt each other.
  stream_buffer(stream_buffer&&) noexcept = default;
  stream_buffer& operator=(stream_buffer&&) noexcept = default;

  shape<BatchRank + 1> shape_for(index_t length) const {
    return shape<BatchRank + 1>{with_axis<-1>(extents_of(batch_), length)};
  }

  // Rows of this length, which keep their address for as long as no longer ones are asked for.
  template <class Executor>
  auto rows(const Executor& ex, index_t length) {
    if (blocks_.empty() || blocks_.back().extent(-1) < length)
      blocks_.emplace_back(ex, shape_for(greater(ceil_div<index_t>(length, 4) * 4, 2 * capacity())));
    return slice(blocks_.back(), 0, length);
  }

  // Rows that hold what was kept and then a chunk, which may be a bare host view on any executor.
  template <class Executor, class Kept, class Chunk>
  auto gather(const char* operation, const Executor& ex, const Kept& kept, const Chunk& chunk) {
    static_assert(Chunk::rank == BatchRank + 1, "phasor: a chunk has the stream's batch axes and one of samples.");
    static_assert(
        !std::is_same_v<strong_precision_t<node_of<Chunk>>, double> || std::is_same_v<precision_t<Sample>, double>,
        "phasor: this stream works in float, so cast the chunk or make a stream of double.");
    check_batch(operation, chunk.shape());
    const index_t split = kept.extent(-1);
    const auto signal = rows(ex, split + chunk.extent(-1));
    if constexpr (is_upload<Executor, tied<node_of<Chunk>>>) {
      assign(ex, slice(signal, split, end), chunk);
      assign(ex, slice(signal, 0, split), kept);
    } else {
      assign(ex, signal, concat<-1>(kept, chunk));
    }
    return signal;
  }

  index_t capacity() const { return blocks_.empty() ? 0 : blocks_.back().extent(-1); }

  template <int Rank>
  void check_batch(const char* operation, const shape<Rank>& given) const {
    if (leading<BatchRank>(extents_of(given)) != extents_of(batch_))
      fail<shape_error>(
          {operation, ": a chunk of shape ", given, " does not start with the stream's batch shape ", batch_});
  }

 private:
  shape<BatchRank> batch_;
  // Outgrown blocks are kept, since freeing would wait for the device and a graph may still name them. Each is at most
  // half the next.
  std::vector<tensor<Sample, BatchRank + 1>> blocks_;
};

}  // namespace phasor::detail
