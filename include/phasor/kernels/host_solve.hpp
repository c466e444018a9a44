// Small linear systems on the host. They are solved side by side, each in one lane of the vectors.
#pragma once
#include <phasor/kernels/elimination.hpp>
#include <phasor/kernels/host_loops.hpp>

namespace phasor::detail {

// `count` matrices, each followed along its rows by its right-hand sides.
template <class V>
struct systems_in_lanes {
  static constexpr int most = 32;
  using lanes = split_array<V, most>;
  lanes* elements;
  int length, columns, count;
  pivot_rule<V> rule;

  lanes* row(int r) const { return elements + r * columns; }

  // Leaves the unknowns in place of the right-hand sides.
  [[gnu::flatten, gnu::noinline]] PHASOR_DETAIL_SAME_BITS void solve() const {
    for (int step = 0; step < length; ++step) {
      for (int r = step; step > 0 && r < length; ++r) settle(r, step);
      if (step + 1 < length) raise_pivots(step);
      for (int r = step + 1; r < length; ++r) {
        divide(row(r) + step, row(step) + step);
        subtract(r, step, step + 1);
      }
    }
    for (int step = length - 1; step >= 0; --step) {
      for (int column = length; column < columns; ++column) divide(row(step) + column, row(step) + step);
      for (int r = 0; r < step; ++r) subtract(r, step, length);
    }
  }

 private:
  using Real = precision_t<V>;

  // A row's earlier columns hold its factors.
  void settle(int r, int step) const {
    Real rounding[most];
    for_each_index(count, [&rounding, by = rule, factor = row(r), above = row(0) + step](int lane) {
      rounding[lane] = by.rounding_in_first(factor->get(lane), above->get(lane));
    });
    for (int earlier = 1; earlier < step; ++earlier)
      for_each_index(count, [&rounding, by = rule, factor = row(r) + earlier, above = row(earlier) + step](int lane) {
        rounding[lane] += by.rounding_in(factor->get(lane), above->get(lane));
      });
    for_each_index(count, [&rounding, by = rule, x = row(r) + step](int lane) {
      x->set(lane, by.settled(x->get(lane), rounding[lane]));
    });
  }

  void raise_pivots(int step) const {
    Real largest[most], best[most];  // of one width, for the sake of the vectors
    for (int lane = 0; lane < most; ++lane) largest[lane] = -1, best[lane] = static_cast<Real>(step);
    for (int r = step; r < length; ++r)
      for_each_index(count, [&largest, &best, from = row(r) + step, number = static_cast<Real>(r)](int lane) {
        const Real size = pivot_size(from->get(lane)), so_far = largest[lane];
        best[lane] = chosen(size > so_far, number, best[lane]);
        largest[lane] = chosen(size > so_far, size, so_far);
      });
    for (int lane = 0; lane < count; ++lane) {
      lanes *const upper = row(step), *const lower = row(static_cast<int>(best[lane]));
      for (int column = 0; lower != upper && column < columns; ++column) {
        const V displaced = upper[column].get(lane);
        upper[column].set(lane, lower[column].get(lane));
        lower[column].set(lane, displaced);
      }
    }
  }

  void divide(lanes* x, const lanes* pivot) const {
    for_each_index(count, [=](int lane) { x->set(lane, over_pivot(x->get(lane), pivot->get(lane))); });
  }

  // From row r, row `step` times the element of r in that column.
  void subtract(int r, int step, int first_column) const {
    for (int column = first_column; column < columns; ++column)
      for_each_index(count, [to = row(r) + column, factor = row(r) + step, from = row(step) + column](int lane) {
        to->set(lane, to->get(lane) - rounded_product(factor->get(lane), from->get(lane)));
      });
  }
};

template <class V, int Rank, class A, class B>
struct solve_loop {
  using batch = systems_in_lanes<V>;

  destination<Rank, V> to;
  pack<A, B> operands;
  pivot_rule<V> rule;
  int length = static_cast<int>(to.extents[-2]), columns = length + static_cast<int>(to.extents[-1]);
  index_t systems = row_count(to.extents) / length;
  index_t in_task = batch::most * ceil_div(1024, length* columns);

  index_t tasks() const { return ceil_div(systems, in_task); }
  std::size_t work_bytes() const { return sizeof(typename batch::lanes) * length * columns; }

  [[gnu::flatten]] PHASOR_DETAIL_SAME_BITS void operator()(index_t task, std::byte* work) const {
    const index_t end = lesser((task + 1) * in_task, systems);
    for (index_t first = task * in_task; first < end; first += batch::most) {
      const batch all{reinterpret_cast<typename batch::lanes*>(work), length, columns,
                      static_cast<int>(lesser<index_t>(batch::most, end - first)), rule};
      for_each_element(all, first, 0, length,
                       [from = item<0>(operands)](auto& element, int lane, const auto& position) {
                         element.set(lane, convert<V>(from.at(position)));
                       });
      for_each_element(all, first, length, columns,
                       [from = item<1>(operands)](auto& element, int lane, const auto& position) {
                         element.set(lane, convert<V>(from.at(position)));
                       });
      all.solve();
      for_each_element(all, first, length, columns, [result = to](auto& element, int lane, const auto& position) {
        result.store(position, element.get(lane));
      });
    }
  }

 private:
  // Calls f(element, lane, position) for these columns of the systems from `first` on.
  template <class F>
  void for_each_element(const batch all, index_t first, int begin, int end, const F f) const {
    const auto extents = leading<Rank - 1>(to.extents);
    auto start = row_start(first, extents);
    for (int lane = 0; lane < all.count; ++lane, next_row(start, extents)) {
      coords<Rank> position = leading<Rank>(start);
      for (int r = 0; r < all.length; ++r)
        for (int column = begin; column < end; ++column) {
          position[-2] = r;
          position[-1] = column - begin;
          f(all.row(r)[column], lane, position);
        }
    }
  }
};

}  // namespace phasor::detail
