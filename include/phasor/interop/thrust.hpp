// Thrust's vectors as views, and pointwise expressions as iterators for Thrust's and CUB's algorithms.
#pragma once
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/system/cpp/execution_policy.h>

#include <phasor/exec/assign.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cuda_launch.hpp>
#endif

namespace phasor {
namespace detail {

// Thrust's "device" can be the CPU too.
template <class System>
inline constexpr memory_space space_of_system =
    std::is_convertible_v<System, thrust::cpp::tag> ? memory_space::host : memory_space::device;
template <memory_space Space>
using system_of_space =
    std::conditional_t<Space == memory_space::host, thrust::host_system_tag, thrust::device_system_tag>;

// With this, `view` takes a device_vector or a universal_vector.
template <class Pointer>
  requires requires { typename Pointer::raw_pointer; }
struct pointee<Pointer> {
  static constexpr memory_space space = space_of_system<typename thrust::iterator_system<Pointer>::type>;
  static auto address(const Pointer& pointer) { return pointer.get(); }
};

template <memory_space Space, class Evaluator, int Rank>
struct element_at {
  using result_type = stored_t<typename Evaluator::value_type>;
  Evaluator source;
  coords<Rank> extents;

  PHASOR_DETAIL_INLINE result_type operator()(index_t element) const {
#ifdef __CUDA_ARCH__
    if constexpr (Space == memory_space::device) static_cast<void>(&probe_functors<Evaluator>);
#endif
    return convert<result_type>(source.at(position_of_element(element, extents)));
  }
};

// What an evaluator points into: the expression's tensors, and the tables that the backend has borrowed.
template <class Executor, class E>
struct evaluator_owner {
  evaluator_owner(Executor on, const E& of) : ex{std::move(on)}, e{of} {}

  Executor ex;
  E e;
  backend<Executor> tables{ex};
  planner<backend<Executor>> plan{tables};
};

template <class Iterator>
class element_sequence {
 public:
  element_sequence(const Iterator& first, index_t size, const keep_alive& owner)
      : first_{first}, size_{size}, owner_{owner} {}

  Iterator begin() const { return first_; }
  Iterator end() const { return first_ + size_; }
  index_t size() const { return size_; }

 private:
  Iterator first_;
  index_t size_;
  keep_alive owner_;
};

}  // namespace detail

// `System` puts Thrust's namespace, which differs between compilers and architectures, into the symbol of `elements`.

/// The elements of `e` in row-major order, each computed as it is read: a range with `begin()`, `end()` and `size()`.
/// Its iterators belong to the executor's Thrust system, and are valid while the range or a copy of it exists. `e` may
/// not contain a transform or a reduction. Throws `argument_error` for a tensor in the other memory space.
template <executor Executor, expression E, class System = detail::system_of_space<Executor::space>>
auto elements(const Executor& ex, const E& e) {
  using namespace detail;
  using Node = node_of<E>;
  static_assert(!needs_stages<Node>,
                "phasor: elements() cannot run a transform or a reduction, so evaluate() it first.");
  if constexpr (!needs_stages<Node> && views_are_in<Executor::space, Node>()) {
    const auto owner = std::make_shared<evaluator_owner<Executor, Node>>(ex, as_node(e));
    require_tensors_in(Executor::space, tie(owner->e));
    auto source = owner->plan.evaluator_of(owner->e);

    using Element = element_at<Executor::space, decltype(source), E::rank>;
    using Index = thrust::counting_iterator<index_t, System, thrust::use_default, index_t>;
    using Value = typename Element::result_type;
    const thrust::transform_iterator<Element, Index, Value, Value> first{Index{0}, Element{source, e.shape()}};
    return element_sequence{first, e.size(), keep_alive{owner}};
  }
}

}  // namespace phasor
