// All the windows of a stage that goes through time, and what they mean for cutting it up.
#pragma once
#include <phasor/kernels/time_window.hpp>
#include <type_traits>
#include <utility>

namespace phasor::detail {

struct listed_window {
  time_window* window;
  listed_window* next;
};

class timeline {
 public:
  index_t signals = 0, frames = 0;  // of the stage
  int number = 0;                   // of the stage, for shared_values

  void add(listed_window& added) { added.next = std::exchange(newest_, &added); }

  template <class F>
  void for_each(const F& f) const {
    for (const listed_window* each = newest_; each; each = each->next) f(*each->window);
  }

  // Wider than the result where a recurrence has to start before it, or to go on after it. Never empty, since a
  // recurrence over no frames still has a last state.
  time_span span() const {
    time_span all{0, greater<index_t>(frames, 1)};
    for_each([&](const time_window& window) {
      if (window.state_bytes == 0) return;
      all = {lesser(all.begin, -window.reach.first), greater(all.end, window.frames - window.reach.last)};
    });
    return all;
  }

  // The span can be cut at multiples of this into parts that need nothing from each other.
  index_t period() const {
    index_t period = 1;
    for_each([&](const time_window& window) {
      if (window.state_bytes > 0) period = greater(period, window.row_bytes == 0 ? window.segment : span().size());
    });
    return period;
  }

  // Whether a recurrence makes each signal one part.
  bool is_serial() const { return period() > 1 && period() >= span().size(); }

  // The greatest of any window: a member, or what a function gives.
  template <class Of>
  index_t most(Of of) const {
    index_t found = 0;
    for_each([&](const time_window& window) {
      if constexpr (std::is_member_object_pointer_v<Of>) found = greater(found, window.*of);
      else found = greater(found, of(window));
    });
    return found;
  }

  index_t halo() const {
    return most([](const time_window& window) { return window.halo(); });
  }

  // The most frames that a window holds for a span of this length.
  index_t rows_for(index_t length) const {
    return greater<index_t>(
        most([&](const time_window& window) { return window.row_bytes ? window.rows_for(length) : 0; }), 1);
  }

 private:
  listed_window* newest_ = nullptr;
};

}  // namespace phasor::detail
