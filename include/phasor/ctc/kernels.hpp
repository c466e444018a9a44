// CTC on a GPU: set each item up, walk its lattice in both directions at once, then take all the frames' gradients.
// Every sum has a fixed order, and there are no atomics.
#pragma once
#include <phasor/ctc/problem.hpp>
#include <phasor/fft/group.hpp>

namespace phasor::detail {

// A block for each item.
template <class Logit, class Targets>
struct ctc_setup_kernel {
  static constexpr int block_threads = 512, blocks_per_sm = 1, warps = block_threads / warp_size;
  ctc_problem<Logit> problem;
  Targets targets;

  index_t blocks() const { return problem.batch; }
  static int shared_bytes() { return warps * sizeof(ctc_status); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto one = problem.at(block.index(), 0);
    const int thread = block.thread(), lane = thread % warp_size;
    const ctc_item measured = one.measure(targets, block.index());
    ctc_status worst = one.copy_labels(targets, block.index(), measured, thread, block_threads);

    auto* const of_warp = reinterpret_cast<ctc_status*>(block.shared());
    worst = combine_lanes(block, worst, [](ctc_status a, ctc_status b) { return greater(a, b); }, lane, warp_size);
    if (lane == 0) of_warp[thread / warp_size] = worst;
    block.sync({});
    for (int warp = 0; warp < warps; ++warp) worst = greater(worst, of_warp[warp]);
    one.set_up(measured, worst, thread, block_threads);
  }
};

// A block for each item and direction, and a thread for each position, with its states in registers.
//
// A step needs only the previous position's label state, which is a shuffle away. Between warps it goes through the
// `edge`, which has a value for each step: a warp takes those that the warp before it left, and leaves its own. Each
// warp runs one chunk of steps behind the one before, so there is a barrier for each chunk and not for each step. With
// more positions than threads, the first warp then starts on the edge that the last one left.
template <class Logit>
struct ctc_walk_kernel {
  using real = computed_t<Logit>;
  using probability = split_log<real>;
  using states = ctc_states<real>;
  static constexpr int block_threads = 256, blocks_per_sm = 1, chunk = 32 / sizeof(real);
  ctc_problem<Logit> problem;
  probability* long_edges = nullptr;  // for each block, if they do not fit in shared memory

  // There is a step after the last frame, whose arrivals at the last blank are all the paths.
  PHASOR_DETAIL_INLINE static int chunks_for(int frames) { return frames / chunk + 1; }
  PHASOR_DETAIL_INLINE index_t edge_size() const { return index_t{chunks_for(problem.most_frames)} * chunk; }
  bool edge_fits() const { return edge_size() * sizeof(probability) <= 48 * 1024; }

  index_t blocks() const { return problem.batch * (problem.has_gradient() ? 2 : 1); }
  int shared_bytes() const { return edge_fits() ? static_cast<int>(edge_size() * sizeof(probability)) : 0; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const bool backward = block.index() >= problem.batch;
    const index_t index = block.index() - (backward ? problem.batch : 0);
    const auto one = problem.at(index, index);
    const ctc_walk walk{*one.item, backward};
    if (walk.frames == 0) {
      if (block.thread() == 0 && !backward) one.finish(walk.status, probability::one());
      return;
    }
    auto* const edge =
        long_edges ? long_edges + block.index() * edge_size() : reinterpret_cast<probability*>(block.shared());
    PHASOR_DETAIL_ROLLED
    for (int first = 0; first <= walk.labels; first += block_threads) walk_strip(block, one, walk, first, edge);
  }

 private:
  struct inputs {
    ctc_frame<real> frames[chunk];
    real logits[chunk];
  };

  PHASOR_DETAIL_DEVICE static inputs fetch(const ctc_problem<Logit>& one, const ctc_walk& walk, int start, int label) {
    const Logit* const column = one.logits.address(coords<3>{{0, 0, label}});
    inputs loaded;
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < chunk; ++i) {
      const auto frame = static_cast<unsigned>(walk.frame(lesser(start + i, walk.frames - 1)));
      loaded.frames[i] = one.frames[frame];
      loaded.logits[i] = convert<real>(column[frame * one.logits.strides[1]]);
    }
    return loaded;
  }

  // All the steps of the positions from `first` on.
  template <class Block>
  PHASOR_DETAIL_DEVICE static void walk_strip(const Block& block, const ctc_problem<Logit>& one, const ctc_walk& walk,
                                              int first, probability* edge) {
    const int position = first + block.thread(), lane = block.thread() % warp_size;
    const int warp = block.shuffle(block.thread() / warp_size, 0);  // tells the compiler that a warp stays together
    const int warps = lesser(walk.labels - first, block_threads - 1) / warp_size + 1, chunks = chunks_for(walk.frames);
    const bool on_edge = lane == warp_size - 1, keeps = one.has_gradient() && position < walk.labels;
    const ctc_position own = one.position_of(walk, position);
    states state = states::at_start(position);
    probability paths = probability::zero();
    inputs next = fetch(one, walk, 0, own.label);
    index_t kept = one.kept_at(walk.backward, walk.frame(0), walk.label_index(position));

    PHASOR_DETAIL_ROLLED
    for (int turn = -warp; turn < chunks + warps - 1 - warp; ++turn) {
      block.sync({});
      if (warp >= warps || turn < 0 || turn >= chunks) continue;
      const int start = turn * chunk;
      states emitted[chunk];
      probability incoming[chunk];
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < chunk; ++i) {
        emitted[i] = {next.frames[i].blank, next.frames[i].emission(next.logits[i])};
        incoming[i] = on_edge && position >= warp_size ? edge[start + i] : probability::zero();
      }
      next = fetch(one, walk, start + chunk, own.label);  // arrives while the steps run

      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < chunk; ++i) {
        // The last lane trades its state for the edge's, and the shuffle wraps that round to the first.
        if (on_edge) edge[start + i] = state.label;
        const probability previous = block.shuffle(on_edge ? incoming[i] : state.label, (lane - 1) & (warp_size - 1));
        const states arrived = state.arrivals(previous, own.repeats);
        state = arrived * emitted[i];
        if (start + i == walk.frames) paths = arrived.blank;
        const probability to_keep = walk.backward ? arrived.label : state.label;
        if (keeps && start + i < walk.frames) one.label_states[kept] = to_keep;
        kept += walk.backward ? -one.most_labels : one.most_labels;
      }
      state = state.normalised();
    }
    if (position == walk.labels && !walk.backward) one.finish(ctc_status::ok, paths);
  }
};

// A warp for each frame. It writes the softmax, and then the classes that the item has labels of.
template <class Logit, class Slope>
struct ctc_gradient_kernel {
  using real = computed_t<Logit>;
  static constexpr int block_threads = 256, blocks_per_sm = 4, warps = block_threads / warp_size;
  ctc_problem<Logit> problem;
  strided<Slope, 3> gradient;

  index_t blocks() const { return ceil_div<index_t>(problem.batch * problem.most_frames, warps); }
  static int shared_bytes() { return 0; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int lane = block.thread() % warp_size;
    PHASOR_DETAIL_ROLLED
    for (index_t row = block.index() * warps + block.thread() / warp_size; row < problem.batch * problem.most_frames;
         row += block.count() * warps) {
      const index_t index = row / problem.most_frames;
      const auto frame = static_cast<int>(row - index * problem.most_frames);
      const auto one = problem.at(index, index);
      Slope* const slopes = gradient.address(coords<3>{{index, frame, 0}});
      if (one.has_slope(frame)) {
        write_softmax(one, frame, slopes, lane);
        block.sync_warp({});
        subtract_shares(block, one, frame, slopes);
      } else {
        for (int label = lane; label < one.classes; label += warp_size) store(slopes, label, 0);
      }
    }
  }

 private:
  PHASOR_DETAIL_DEVICE void store(Slope* slopes, int label, real value) const {
    slopes[label * gradient.strides[-1]] = convert<Slope>(value);
  }

  // Several loads come before their stores, which the compiler cannot know to be elsewhere.
  PHASOR_DETAIL_DEVICE void write_softmax(const ctc_problem<Logit>& one, int frame, Slope* slopes, int lane) const {
    constexpr int ahead = 8;
    const ctc_frame<real> scale = one.frames[frame];
    PHASOR_DETAIL_ROLLED
    for (int first = lane; first < one.classes; first += ahead * warp_size) {
      real logits[ahead];
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < ahead; ++i) logits[i] = one.logit(frame, lesser(first + i * warp_size, one.classes - 1));
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < ahead; ++i)
        if (first + i * warp_size < one.classes) store(slopes, first + i * warp_size, scale.softmax(logits[i]));
    }
  }

  // A segmented scan over the labels by class, so the work is even however often a class occurs.
  template <class Block>
  PHASOR_DETAIL_DEVICE void subtract_shares(const Block& block, const ctc_problem<Logit>& one, int frame,
                                            Slope* slopes) const {
    const int lane = block.thread() % warp_size, count = one.item->labels;
    const ctc_frame<real> scale = one.frames[frame];
    const auto inverse_total = one.total->inverse();
    const auto write = [&](int label, real share) {
      store(slopes, label, scale.softmax(one.logit(frame, label)) - share);
    };
    real of_labels = 0, carried = 0;
    PHASOR_DETAIL_ROLLED
    for (int first = 0; first < count; first += warp_size) {
      const bool is_label = first + lane < count;
      const ctc_occurrence own = one.by_class[lesser(first + lane, count - 1)];
      real share = is_label ? one.share(frame, own.index, inverse_total) : 0;
      of_labels += share;
      PHASOR_DETAIL_UNROLL
      for (int distance = 1; distance < warp_size; distance *= 2) {
        const real before = block.shuffle(share, (lane - distance) & (warp_size - 1));
        if (distance <= lesser(lane, own.earlier)) share += before;
      }
      if (own.earlier > lane) share += carried;
      carried = block.shuffle(share, warp_size - 1);
      if (is_label && own.later == 0) write(own.label, share);
    }
    of_labels = combine_lanes(block, of_labels, [](real a, real b) { return a + b; }, lane, warp_size);
    if (lane == 0) write(one.blank, 1 - of_labels);
  }
};

}  // namespace phasor::detail
