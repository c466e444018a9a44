// Coalesced access to arrays that lie densest across rows, such as [bins, frames] or interleaved channels.
//
// The groups of a block hold rows that are neighbours in memory (row_deal.hpp). To load or store them the block turns:
// adjacent threads take the same element of adjacent rows, and the rows pass through a tile in shared memory. Strides
// are run-time values, so this is a branch of the one kernel, which all of a block's threads take together.
#pragma once
#include <phasor/kernels/block_of_groups.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/interior.hpp>
#include <phasor/kernels/row_program.hpp>

namespace phasor::detail {

// Of a stage's rows.
inline constexpr axis_set frame_axis = axis_bit(-2), channel_axis = axis_bit(-3);

inline constexpr int bank_cycle_bytes = 128;

// Each row starts further into the cycle of banks than the last, and together they take up one more cycle.
constexpr int turn_tile_bytes(int rows, int row_bytes) {
  return (rows * ceil_div(row_bytes, bank_cycle_bytes) + 1) * bank_cycle_bytes;
}

// The longest row that is turned as it is loaded: the bins of a real transform.
template <class Design>
inline constexpr int most_turned_load_bytes = (Design::points + 1) * sizeof(complex<typename Design::real>);

// What a sink says of itself, for the host to choose a turn_plan.
struct sink_layout {
  axis_set densest;  // of the rows' axes
  index_t row_bytes;
  bool takes_frames_abreast = true;
};

// What a launch turns, and the offsets in shared memory of what that takes.
template <int Rank>
struct turn_plan {
  bool loads = false, stores = false, frames_abreast = false;
  int tile = 0;               // may lie over the exchange buffers
  int labels = 0;             // which say whose rows the tile holds
  int state_pitch = 0;        // from one group's state to the next one's
  int overlapping = 0;        // earlier frames that a sink adds to each
  coords<Rank> probed_row{};  // an operand is turned unless it is a run here
};

template <class Group, int Rank>
struct turning_row : row_context<Group, Rank> {
  const turn_plan<Rank>& turns;
};

template <class Row>
concept turning = requires(const Row& row) { row.turns; };

template <class Row>
PHASOR_DETAIL_DEVICE bool has_frames_abreast([[maybe_unused]] const Row& row) {
  if constexpr (turning<Row>) return row.turns.frames_abreast;
  else return false;
}

// One use of the tile, for rows of so many elements, which their groups move `Width` at a time.
template <class V, int Width, class Group, int Rank>
class turn {
  using design = typename Group::design;
  static constexpr int rows = design::groups_per_block;

 public:
  PHASOR_DETAIL_DEVICE turn(const turning_row<Group, Rank>& row, int elements)
      : row_{row}, pitch_{ceil_div<int>(elements * sizeof(V), bank_cycle_bytes) * bank_cycle_bytes} {
    const unsigned member = block_of_groups<design>::member(opaque(row.group.block.thread()));
    own_ = member / design::threads;
    other_ = member % rows;
    first_ = static_cast<int>(member / rows);
  }

  // The group's own row, and the one of which this thread moves every `design::threads`-th element from `first()` on.
  PHASOR_DETAIL_DEVICE V* own_row() const { return row_of(own_); }
  PHASOR_DETAIL_DEVICE V* other_row() const { return row_of(other_); }
  PHASOR_DETAIL_DEVICE int first() const { return first_; }

  // A row's label is the first `Rank - 1` indices of its start, and a count.
  template <int R>
  PHASOR_DETAIL_DEVICE void label_own(const coords<R>& start, int count) const {
    if (row_.group.thread != 0) return;
    PHASOR_DETAIL_UNROLL
    for (int axis = 0; axis < Rank - 1; ++axis) label(own_, axis) = start[axis];
    label(own_, Rank - 1) = count;
  }
  template <int R>
  PHASOR_DETAIL_DEVICE coords<R> other_start() const {
    coords<R> start{};
    PHASOR_DETAIL_UNROLL
    for (int axis = 0; axis < Rank - 1; ++axis) start[axis] = label(other_, axis);
    return start;
  }
  PHASOR_DETAIL_DEVICE int other_count() const { return static_cast<int>(label(other_, Rank - 1)); }

 private:
  PHASOR_DETAIL_DEVICE index_t& label(unsigned group, int nth) const {
    return reinterpret_cast<index_t*>(row_.group.block.shared() + row_.turns.labels)[nth * rows + group];
  }

  // A warp's rows lie far apart in the banks, and all the rows evenly, so that neither way of access has conflicts.
  PHASOR_DETAIL_DEVICE V* row_of(unsigned group) const {
    constexpr unsigned each = design::groups_per_warp, unit = greater<unsigned>(alignof(packet<V, Width>), 4);
    const unsigned nth = group % each * (rows / each) + group / each;
    const unsigned skew = nth * (bank_cycle_bytes / unit) / rows * unit;
    return reinterpret_cast<V*>(row_.group.block.shared() + (row_.turns.tile + nth * pitch_ + skew));
  }

  const turning_row<Group, Rank>& row_;
  int pitch_, first_;
  unsigned own_, other_;
};

// ---- Loads.

template <class E>
inline constexpr bool reads_rows = reads_memory<E>;
template <class E>
  requires requires { E::operands; }
inline constexpr bool reads_rows<E> = reads_rows<decltype(E::operands)>;
template <class Indices, class... Es>
inline constexpr bool reads_rows<indexed_pack<Indices, Es...>> = (reads_rows<std::remove_const_t<Es>> || ...);

// Another group's slots are out of reach.
template <class E, class Layout, class V = typename E::value_type>
concept turnable = reads_rows<E> && slots_read<void, E> == 0 && alignof(V) <= 16 &&
                   sizeof(V) * Layout::size <= most_turned_load_bytes<typename Layout::design>;

template <class E, class Layout, class Group, int Rank>
  requires turnable<E, Layout>
PHASOR_DETAIL_DEVICE bool turns_to_load(const E& e, const turning_row<Group, Rank>& row, const Layout& /*layout*/) {
  return row.turns.loads && !e.is_run(row.turns.probed_row, 1);
}

// The first `count` elements of the row, then zeros.
template <class E, class Layout, class Group, int Rank, class V = typename E::value_type>
PHASOR_DETAIL_DEVICE fragment<V, Layout> load_turned(const E& e, const turning_row<Group, Rank>& row,
                                                     const Layout& layout, int count) {
  constexpr int threads = Group::threads, each = greater(Layout::size / threads, 1), batch = each / ceil_div(each, 10);
  constexpr int width = std::is_same_v<Layout, decltype(unclipped(layout))> ? Layout::width : 1;
  const turn<V, width, Group, Rank> tile{row, Layout::size};
  tile.label_own(row.start, count);
  row.group.block.sync({});

  const coords<Rank> start = tile.template other_start<Rank>();
  V* const elements = tile.other_row();
  int i = tile.first();
  if (is_interior(e, start, count)) {
    PHASOR_DETAIL_ROLLED
    for (; i + (batch - 1) * threads < count; i += batch * threads) {
      V values[batch];
      PHASOR_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) values[k] = interior_at(e, along_row(start, place{i, k * threads}));
      PHASOR_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) elements[i + k * threads] = values[k];
    }
  }
  PHASOR_DETAIL_ROLLED
  for (; i < layout.extent(); i += threads) elements[i] = i < count ? V{e.at(along_row(start, i))} : V{};
  row.group.block.sync({});

  const Layout here = unhoisted(layout);
  fragment<V, Layout> part;
  PHASOR_DETAIL_UNROLL
  for (int slot = 0; slot < Layout::slots; slot += width) {
    const auto loaded = *reinterpret_cast<const packet<V, width>*>(here.position(slot).in(tile.own_row()));
    PHASOR_DETAIL_UNROLL
    for (int k = 0; k < width; ++k) part[slot + k] = loaded.values[k];
  }
  row.group.block.sync({});
  return part;
}

// ---- Stores.

// stage(elements) writes the `count` elements that the group's row has from `start` on, of at most `most`. Then the
// block calls finish(position, element) for them all.
template <class V, int Width, class Group, int Rank, int R, class Stage, class Finish>
PHASOR_DETAIL_DEVICE void store_turned(const turning_row<Group, Rank>& row, const coords<R>& start, int count, int most,
                                       const Stage& stage, const Finish& finish) {
  const turn<V, Width, Group, Rank> tile{row, most};
  row.group.block.sync({});
  tile.label_own(start, count);
  if (count > 0) stage(tile.own_row());
  row.group.block.sync({});

  const coords<R> other = tile.template other_start<R>();
  const V* const elements = tile.other_row();
  PHASOR_DETAIL_UNROLL_BY_FOUR
  for (int i = tile.first(), end = tile.other_count(); i < end; i += Group::threads)
    finish(along_row(other, i), elements[i]);
  row.group.block.sync({});
}

template <class V, class Layout, class Group, int Rank, int R, class Finish>
PHASOR_DETAIL_DEVICE void store_turned(const turning_row<Group, Rank>& row, const coords<R>& start, int count,
                                       const Layout& layout, const fragment<V, Layout>& part, const Finish& finish) {
  const auto stage = [&](V* elements) { store_packets(elements, unhoisted(layout), part); };
  store_turned<V, Layout::width>(row, start, count, Layout::size, stage, finish);
}

}  // namespace phasor::detail
