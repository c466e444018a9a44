// Layouts say which elements of a row a thread holds; a fragment is those elements, in registers.
//
// A layout has `slots` slots. `position(slot)` is always safe to read, so that loads need no branch. Where the threads
// have more slots than the row has elements, `owns(slot)` picks the one whose value counts. Each run of `width` slots
// is adjacent in the row, and no position reaches `extent()`.
#pragma once
#include <phasor/core/coords.hpp>
#include <type_traits>

namespace phasor::detail {

template <class V, class Layout>
struct fragment {
  V values[Layout::slots];

  PHASOR_DETAIL_DEVICE V& operator[](int slot) { return values[slot]; }
  PHASOR_DETAIL_DEVICE const V& operator[](int slot) const { return values[slot]; }
};

// The points of a complex transform, dealt out to the threads in turn; with Width 2, the real samples packed in them.
template <class Design, int Width>
struct dealt_layout {
  using design = Design;
  static constexpr int width = Width, slots = Width * Design::points_per_thread, size = Width * Design::points;
  // The first `half` slots hold the first `half_size` elements.
  static constexpr int half = Width * ceil_div(Design::points_per_thread, 2), half_size = half * Design::threads;
  int thread;

  PHASOR_DETAIL_DEVICE int extent() const { return size; }
  PHASOR_DETAIL_DEVICE bool owns(int slot) const {
    const int dealt = slot / Width * Design::threads;
    return dealt + Design::threads <= Design::points || dealt + thread < Design::points;
  }
  PHASOR_DETAIL_DEVICE place position(int slot) const {
    const int dealt = slot / Width * Design::threads;
    return {Width * (owns(slot) ? thread : Design::points - 1 - dealt), Width * dealt + slot % Width};
  }
};

template <class Design>
using point_layout = dealt_layout<Design, 1>;
template <class Design>
using sample_layout = dealt_layout<Design, 2>;

// The M + 1 bins of a real transform, dealt out to the design's `bin_threads`; any other thread repeats one of
// those. Bin k is in slot s and bin M - k in slot `pairs + s`; if M is even, thread 0 has bin M / 2 in a last slot.
template <class Design>
struct bin_layout {
  using design = Design;
  static constexpr int holders = Design::bin_threads;
  static constexpr int low_bins = (Design::points + 1) / 2, pairs = ceil_div(low_bins, holders);
  static constexpr bool has_middle = Design::points % 2 == 0;
  static constexpr int width = 1, middle = 2 * pairs, slots = middle + has_middle, size = Design::points + 1;
  int thread;

  PHASOR_DETAIL_DEVICE int extent() const { return size; }
  PHASOR_DETAIL_DEVICE bool owns(int slot) const {
    if (slot == middle) return thread == 0;
    return is_holder() && is_in_range(slot % pairs);
  }
  PHASOR_DETAIL_DEVICE place position(int slot) const {
    if (slot == middle) return {0, Design::points / 2};
    const int dealt = slot % pairs * holders,
              base = is_in_range(slot % pairs) ? seat(slot % pairs) : low_bins - 1 - dealt;
    return slot < pairs ? place{base, dealt} : place{-base, Design::points - dealt};
  }

  PHASOR_DETAIL_DEVICE bool is_holder() const { return holders == Design::threads || thread < holders; }

  // The holder that this thread is or repeats, and the one that would have its points' mirror images if all were dealt
  // in one direction. As selections and not remainders, these would be made again for each slot.
  PHASOR_DETAIL_DEVICE int acting_thread() const { return holders == Design::threads ? thread : wrapped(thread); }
  PHASOR_DETAIL_DEVICE int mirror_thread() const { return wrapped(2 * holders - thread); }

  // Which of the points that are dealt in this round goes to the thread.
  PHASOR_DETAIL_DEVICE int seat(int round) const {
    return Design::mirrors_in_thread && round % 2 == 1 ? mirror_thread() : acting_thread();
  }

 private:
  PHASOR_DETAIL_DEVICE static int wrapped(unsigned seat) { return static_cast<int>(seat % holders); }
  PHASOR_DETAIL_DEVICE bool is_in_range(int round) const {
    return (round + 1) * holders <= low_bins || round * holders + seat(round) < low_bins;
  }
};

// The first `count` elements of another layout. Nothing may be read through it if `count` is 0.
template <class Layout>
struct clipped : Layout {
  int count;

  PHASOR_DETAIL_DEVICE int extent() const { return count; }
  PHASOR_DETAIL_DEVICE bool owns(int slot) const {
    return Layout::owns(slot) && Layout::position(slot).is_before(count);
  }
  PHASOR_DETAIL_DEVICE place position(int slot) const {
    const place whole = Layout::position(slot);
    return {lesser(whole.base + whole.offset, count - 1), 0};
  }
};

template <class Layout>
PHASOR_DETAIL_DEVICE Layout unclipped(const Layout& layout) {
  return layout;
}
template <class Layout>
PHASOR_DETAIL_DEVICE Layout unclipped(const clipped<Layout>& layout) {
  return layout;
}

// The layout of a row of `extent` elements.
template <class Layout>
struct layout_for {
  PHASOR_DETAIL_DEVICE static Layout make(int thread, index_t /*extent*/) { return {thread}; }
};
template <class Layout>
struct layout_for<clipped<Layout>> {
  PHASOR_DETAIL_DEVICE static clipped<Layout> make(int thread, index_t extent) {
    return {{thread}, static_cast<int>(extent)};
  }
};

// Calls f(slot, position) for the first slot of each owned run of `Width` slots, from slot `first` to before `end`.
template <int Width, class Layout, class F>
PHASOR_DETAIL_DEVICE void for_each_owned_in(const Layout& layout, int first, int end, const F& f) {
  PHASOR_DETAIL_UNROLL
  for (int slot = first; slot < end; slot += Width)
    if (layout.owns(slot)) f(slot, unclipped(layout).position(slot));
}

// The same for all the slots, or at least those from position `from` on. A hop is seldom more than half a frame, and
// one branch then spares the predicates of the other half.
template <int Width = 1, class Layout, class F>
PHASOR_DETAIL_DEVICE void for_each_owned(const Layout& layout, const F& f, [[maybe_unused]] int from = 0) {
  if constexpr (requires { Layout::half; }) {
    if (from < Layout::half_size) for_each_owned_in<Width>(layout, 0, Layout::half, f);
    if (layout.extent() > Layout::half_size) for_each_owned_in<Width>(layout, Layout::half, Layout::slots, f);
  } else {
    for_each_owned_in<Width>(layout, 0, Layout::slots, f);
  }
}

// The fragment whose slots are f(slot).
template <class V, class Layout, class F>
PHASOR_DETAIL_DEVICE fragment<V, Layout> make_fragment(const F& f) {
  fragment<V, Layout> result;
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < Layout::slots; ++slot) result[slot] = f(slot);
  return result;
}

// The same, but of a clipped layout, which may be mostly unused, only the slots near those that are owned.
template <class V, class Layout, class F>
PHASOR_DETAIL_DEVICE fragment<V, Layout> make_owned_fragment(const Layout& layout, const F& f) {
  if constexpr (std::is_same_v<Layout, decltype(unclipped(layout))>) {
    return make_fragment<V, Layout>(f);
  } else {
    constexpr int together = 4;  // so that their latencies overlap
    fragment<V, Layout> result{};
    PHASOR_DETAIL_UNROLL
    for (int first = 0; first < Layout::slots; first += together) {
      bool needed = false;
      PHASOR_DETAIL_UNROLL
      for (int slot = first; slot < lesser(first + together, Layout::slots); ++slot) needed |= layout.owns(slot);
      if (!needed) continue;
      PHASOR_DETAIL_UNROLL
      for (int slot = first; slot < lesser(first + together, Layout::slots); ++slot) result[slot] = f(slot);
    }
    return result;
  }
}

// The whole fragment, for an f with much code. A loop takes a few slots at a time, and shifts them into the fragment
// because registers cannot be indexed.
template <class V, class Layout, class F>
PHASOR_DETAIL_DEVICE fragment<V, Layout> make_fragment_in_batches(const F& f) {
  constexpr int slots = Layout::slots, batch = slots <= 4 ? slots : ceil_div(slots, 4);
  fragment<V, Layout> part{};
  PHASOR_DETAIL_ROLLED
  for (int first = slots - ceil_div(slots, batch) * batch; first < slots; first += batch) {
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < slots - batch; ++slot) part[slot] = part[slot + batch];
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < batch; ++i) part[slots - batch + i] = f(greater(first + i, 0));
  }
  return part;
}

// A value whose origin the optimiser cannot see, so that it neither moves nor repeats the work that depends on that.
PHASOR_DETAIL_DEVICE int opaque(int value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

// The same layout, but opaque. Rare paths use it, or else the offsets of all their slots are hoisted
// out of the loop over rows, into registers that the common path needs.
template <class Layout>
PHASOR_DETAIL_DEVICE Layout unhoisted(Layout layout) {
  layout.thread = opaque(layout.thread);
  return layout;
}

}  // namespace phasor::detail
