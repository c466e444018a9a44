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
    if (const entry* seen = find(e)) return seen->value;
    const Value value = make();
    add(&type_id<E>, new E(e), [](const void* copy) { delete static_cast<const E*>(copy); }, value);
    return value;
  }

  template <class E>
  bool has(const E& e) const {
    return find(e) != nullptr;
  }

  int size() const { return static_cast<int>(entries_.size()); }

 private:
  template <class E>
  static inline char type_id = 0;

  struct entry {
    const char* type;
    std::shared_ptr<const void> node;
    Value value;
  };

  // Not a template, since a shared_ptr of each node type would be a large part of the compile time.
  void add(const char* type, const void* node, void (*destroy)(const void*), Value value) {
    entries_.push_back({type, {node, destroy}, value});
  }

  template <class E>
  const entry* find(const E& e) const {
    for (const entry& seen : entries_)
      if (seen.type == &type_id<E> && same_values(e, *static_cast<const E*>(seen.node.get()))) return &seen;
    return nullptr;
  }

  std::vector<entry> entries_;
};

}  // namespace phasor::detail
