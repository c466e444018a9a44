// The one record of what an assignment has already computed, and where it is: in scratch, in a tile's buffer or in a
// kernel's slot. Nodes match if they have one type and equal values.
#pragma once
#include <phasor/core/arena.hpp>
#include <phasor/expr/node.hpp>

namespace phasor::detail {

// A kernel's step, and which of its type it is.
template <class Step>
struct numbered {
  Step step;
  int instance;
};

class shared_values {
 public:
  // Scratch serves the whole assignment. Buffers and slots serve one stage, which has a number of its own.
  static constexpr int everywhere = 0;
  int new_stage() { return ++stages_; }

  arena& storage() { return storage_; }

  template <class Place, class E>
  Place* find(int stage, const E& e) const {
    for (const entry* seen = newest_; seen; seen = seen->older)
      if (seen->stage == stage && seen->place_type == &type_id<Place> && seen->node_type == &type_id<E> &&
          same_values(e, *static_cast<const E*>(seen->node)))
        return static_cast<Place*>(seen->place);
    return nullptr;
  }

  // e must last as long as this does.
  template <class Place, class E>
  Place& add(int stage, const E& e, const Place& place) {
    Place& copy = storage_.keep(place);
    newest_ = &storage_.keep(entry{newest_, stage, &type_id<Place>, &type_id<E>, static_cast<void*>(&copy), &e});
    return copy;
  }

  template <class Step, class E>
  numbered<Step>& add_step(int stage, const E& e, const Step& step) {
    numbered<Step> added{step, 0};
    for_each<numbered<Step>>(stage, [&](const numbered<Step>& /*other*/) { ++added.instance; });
    return add(stage, e, added);
  }

  template <class Place>
  void forget(const Place& place) {
    for (entry* seen = newest_; seen; seen = seen->older)
      if (seen->place == &place) seen->place_type = nullptr;
  }

  // Calls f(place) for each of this type, the newest first.
  template <class Place, class F>
  void for_each(int stage, const F& f) const {
    for (const entry* seen = newest_; seen; seen = seen->older)
      if (seen->stage == stage && seen->place_type == &type_id<Place>) f(*static_cast<const Place*>(seen->place));
  }

 private:
  template <class T>
  static inline char type_id = 0;

  struct entry {
    entry* older;
    int stage;
    const char *place_type, *node_type;
    void* place;
    const void* node;
  };

  arena storage_;
  entry* newest_ = nullptr;
  int stages_ = 0;
};

}  // namespace phasor::detail
