// Evaluators: the trivially copyable form of a node that a kernel runs. Those without a fused transform give elements:
//   at(position)                 any one element
//   is_run(position, count)      whether the next `count` elements of the row take only plain, adjacent loads
//   run(position)                if so, a function from an offset to its element, with the row's arithmetic done once
// A position may have more axes than the evaluator, which reads the last ones, and may be anything along an axis of
// extent 1. An evaluator with a `functor` lists its `functor_arguments`.
#pragma once
#include <phasor/core/coords.hpp>
#include <phasor/core/element.hpp>
#include <phasor/core/pack.hpp>

namespace phasor::detail {

// An evaluator that holds a fused transform has a `layout`, and gives whole fragments instead: see fragments.hpp.
template <class E>
struct layout_trait : std::type_identity<void> {};
template <class E>
  requires requires { typename E::layout; }
struct layout_trait<E> : std::type_identity<typename E::layout> {};
template <class E>
using layout_of = typename layout_trait<E>::type;

template <class E>
concept fused = !std::is_void_v<layout_of<E>>;

// The base of an evaluator whose elements are never plain loads.
template <class Evaluator>
struct no_runs {
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return false;
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return
        [this, position](place offset) { return static_cast<const Evaluator*>(this)->at(along_row(position, offset)); };
  }
};

template <class T, int Rank>
struct strided {
  T* data;
  coords<Rank> strides;
  index_t origin = 0;  // not 0 for a tile, which holds only some rows

  template <int PositionRank>
  PHASOR_DETAIL_INLINE T* address(const coords<PositionRank>& position) const {
    return data + (origin + dot(position, strides));
  }

  PHASOR_DETAIL_INLINE bool has_unit_stride() const {
    if constexpr (Rank == 0) return false;
    else return strides[-1] == 1;
  }
};

template <class T, int Rank>
struct memory_evaluator {
  using value_type = computed_t<T>;
  strided<const T, Rank> memory;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    return convert<value_type>(*memory.address(position));
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return Rank == 0 || memory.has_unit_stride();
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [first = memory.address(position)](place offset) {
      return convert<value_type>(Rank == 0 ? *first : *offset.in(first));
    };
  }
};

// A table is known to be aligned, which lets the compiler load adjacent samples together.
template <class Real>
struct table_evaluator {
  using value_type = Real;
  const Real* values;
  bool broadcasts;

  template <int R>
  PHASOR_DETAIL_INLINE Real at(const coords<R>& position) const {
    return values[broadcasts ? 0 : position[-1]];
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return !broadcasts;
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    const Real* const first = static_cast<const Real*>(__builtin_assume_aligned(values, 16)) + position[-1];
    return [first](place offset) { return *offset.in(first); };
  }
};

template <class T>
struct scalar_evaluator {
  using value_type = T;
  T value;

  template <int R>
  PHASOR_DETAIL_INLINE T at(const coords<R>& /*position*/) const {
    return value;
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return true;
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& /*position*/) const {
    return [copy = value](place /*offset*/) { return copy; };
  }
};

// The only place where a user's functor is called.
PHASOR_DETAIL_CALLS_ANYTHING
template <class Result, class F, class... Arguments>
PHASOR_DETAIL_INLINE Result call(const F& functor, Arguments&&... arguments) {
  if constexpr (std::is_void_v<Result>) functor(arguments...);
  else return functor(arguments...);
}

// Not a lambda, whose name would hold its operands' twice, and so double in debug information with each level.
template <class Result, class F, class... Runs>
struct mapped_run {
  const F& functor;
  pack<Runs...> runs;

  PHASOR_DETAIL_INLINE Result operator()(place offset) const {
    return runs.apply([&](const Runs&... run) { return call<Result>(functor, run(offset)...); });
  }
};

template <class V, class F, class... Operands>
struct map_evaluator {
  using value_type = V;
  using functor_arguments = type_list<const typename Operands::value_type...>;
  using layout = first_type_t<layout_of<Operands>...>;
  F functor;
  pack<Operands...> operands;

  // Takes any kind of position, since the overlap-add sink passes its sum down in one.
  template <class Position>
  PHASOR_DETAIL_INLINE V at(const Position& position) const {
    return operands.apply([&](const Operands&... from) { return call<V>(functor, from.at(position)...); });
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return operands.apply([&](const Operands&... from) { return (from.is_run(position, count) && ...); });
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return operands.apply([&](const Operands&... from) {
      return mapped_run<V, F, decltype(from.run(position))...>{functor, {{from.run(position)}...}};
    });
  }
};

// Several values as one.
struct bundle {
  template <class... T>
  PHASOR_DETAIL_INLINE pack<T...> operator()(const T&... values) const {
    return {{values}...};
  }
};

template <class... Es>
auto bundled(const Es&... parts) {
  return map_evaluator<pack<typename Es::value_type...>, bundle, Es...>{{}, {{parts}...}};
}

template <class Map, class Operand>
struct view_evaluator {
  using value_type = stored_t<typename Operand::value_type>;
  Map map;
  value_type fill;
  pack<Operand> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    return map.covers(position) ? value_type{item<0>(operands).at(map.source(position))} : fill;
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return map.is_run(position, count) && item<0>(operands).is_run(map.run_source(position), count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [from = item<0>(operands).run(map.run_source(position))](place offset) { return value_type{from(offset)}; };
  }
};

// An evaluator whose last axis has extent 1. A row is one value, however far it is broadcast.
template <class Evaluator>
struct one_per_row : Evaluator {
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return true;
  }

  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [value = this->at(position)](place /*offset*/) { return value; };
  }
};

// Calls f(e) for each evaluator e of the tree, operands first. e is not const, and f may change it.
template <class E, class F>
void for_each_evaluator(E& e, const F& f) {
  if constexpr (requires { e.operands; })
    e.operands.apply([&]<class... T>(const T&... from) { (for_each_evaluator(const_cast<T&>(from), f), ...); });
  f(e);
}

}  // namespace phasor::detail
