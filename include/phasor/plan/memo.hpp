// Remembers something about each distinct node, so that an unfused stage computes a repeated value once.
#pragma once
#include <memory>
#include <phasor/core/function_ref.hpp>
#include <phasor/expr/node.hpp>
#include <vector>

namespace phasor::detail {

template <class Value>
class node_memo {
 public:
  // What make() gave for an equal node, or else gives now.
  template <class E>
  Value find_or_add(const E& e, function_ref<Value> make) {
    for (const entry& seen : entries_)
      if (seen.type == &type_id<E> && same_values(e, *static_cast<const E*>(seen.node.get()))) return seen.value;
    const Value value = make();
    entries_.push_back({&type_id<E>, keep_alive{std::make_shared<E>(e)}, value});
    return value;
  }

  int size() const { return static_cast<int>(entries_.size()); }

 private:
  template <class E>
  static inline char type_id = 0;

  struct entry {
    const char* type;
    keep_alive node;
    Value value;
  };
  std::vector<entry> entries_;
};

}  // namespace phasor::detail
