// Several complex numbers in the CPU's vector registers, with their real and imaginary parts apart. Arithmetic on these
// takes no shuffles, and no lane ever meets another. They are the compiler's own vectors, so one source serves AVX-512,
// AVX2, SSE2 and NEON.
#pragma once
#include <phasor/core/complex.hpp>
#include <phasor/core/host_vectors.hpp>

namespace phasor::detail {

// No function takes or returns a lone vector by value, since how that is passed depends on the instruction set.
template <class Real, int Bytes>
struct lanes {
  using value_type = Real;
  using width = constant<Bytes>;
  // NOLINTNEXTLINE(modernize-use-using): an alias would lose the attributes
  typedef Real vector __attribute__((vector_size(Bytes), aligned(16)));
  static constexpr int count = Bytes / sizeof(Real);
  // Shuffles that stay within a group are one quick instruction each, as are those that move groups whole.
  static constexpr int group = 16 / sizeof(Real);
  vector re, im;

  PHASOR_DETAIL_INLINE friend lanes operator+(const lanes& a, const lanes& b) { return {a.re + b.re, a.im + b.im}; }
  PHASOR_DETAIL_INLINE friend lanes operator-(const lanes& a, const lanes& b) { return {a.re - b.re, a.im - b.im}; }
  PHASOR_DETAIL_INLINE friend lanes operator*(const lanes& a, Real b) { return {a.re * b, a.im * b}; }
  PHASOR_DETAIL_INLINE friend lanes operator*(const lanes& a, const lanes& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  PHASOR_DETAIL_INLINE friend void operator+=(lanes& a, const lanes& b) { a.re += b.re, a.im += b.im; }
  PHASOR_DETAIL_INLINE friend lanes conj(const lanes& a) { return {a.re, -a.im}; }

  // The vector that starts at any number.
  struct [[gnu::packed, gnu::may_alias]] unaligned {
    vector numbers;
  };
  static const unaligned& at(const Real* first) { return *reinterpret_cast<const unaligned*>(first); }
  static unaligned& at(Real* first) { return *reinterpret_cast<unaligned*>(first); }
};

// All the numbers in some points, as they lie in memory.
template <class Point>
auto* numbers_of(Point* points) {
  return reinterpret_cast<typename Point::value_type*>(points);
}
template <class Point>
auto* numbers_of(const Point* points) {
  return reinterpret_cast<const typename Point::value_type*>(points);
}

// ---- Shuffles. An order says where each number of two vectors comes from.

template <class Order, class Lanes, int... Is>
PHASOR_DETAIL_HOST_INLINE Lanes shuffled(const Lanes& z, std::integer_sequence<int, Is...> /*lanes*/) {
  constexpr int count = Lanes::count;
  constexpr int re[] = {Order::source(Is, count)...}, im[] = {Order::source(count + Is, count)...};
#ifdef __clang__
  return {__builtin_shufflevector(z.re, z.im, re[Is]...), __builtin_shufflevector(z.re, z.im, im[Is]...)};
#else
  const decltype(z.re < z.im) first{re[Is]...}, second{im[Is]...};
  return {__builtin_shuffle(z.re, z.im, first), __builtin_shuffle(z.re, z.im, second)};
#endif
}

template <class Order, class Lanes>
PHASOR_DETAIL_HOST_INLINE Lanes shuffled(const Lanes& z) {
  return shuffled<Order>(z, std::make_integer_sequence<int, Lanes::count>{});
}

// Within each group of lanes, the first vector gets the even items of both vectors, and the second the odd ones.
template <int Group, int Item>
struct even_and_odd {
  static constexpr int source(int i, int count) {
    const int lane = i % count, half = Group / 2;
    return lane % Group / half * count + lane / Group * Group + (lane % half / Item * 2 + i / count) * Item + i % Item;
  }
};

// The way back, for single items.
template <int Group>
struct alternating {
  static constexpr int source(int i, int count) {
    return i % 2 * count + i % count / Group * Group + i / count * Group / 2 + i % Group / 2;
  }
};

struct backwards {
  static constexpr int source(int i, int count) { return i ^ (count - 1); }
};

template <class Lanes, int Distance = 1>
PHASOR_DETAIL_HOST_INLINE void transpose(typename Lanes::vector* square) {
  constexpr int count = Lanes::count, group = Lanes::group;
  using order = even_and_odd<(Distance < group ? group : count), (Distance < group ? 1 : group)>;
  unrolled<count / 2>([&](int pair) {
    const int first = pair / Distance * 2 * Distance + pair % Distance;
    const Lanes both = shuffled<order>(Lanes{square[first], square[first + Distance]});
    square[first] = both.re;
    square[first + Distance] = both.im;
  });
  if constexpr (2 * Distance < count) transpose<Lanes, 2 * Distance>(square);
}

// ---- Lanes of adjacent points of one row, from `first` on or back. Points that are lanes already come one at a time.

template <class Lanes, class Point>
inline constexpr int points_in = std::is_same_v<Point, Lanes> ? 1 : Lanes::count;

// Which of them a lane gets. Parting real and imaginary numbers within each group leaves them in this order.
constexpr int point_in_lane(int lane, int count, int group) {
  const int half = group / 2;
  return lane % group / half * count / 2 + lane / group * half + lane % half;
}

template <class Lanes, int Direction = 1, class Point>
PHASOR_DETAIL_HOST_INLINE Lanes load_points(const Point* first) {
  if constexpr (std::is_same_v<Point, Lanes>) {
    return {first->re, first->im};
  } else if constexpr (Direction < 0) {
    return shuffled<backwards>(load_points<Lanes>(first + 1 - Lanes::count));
  } else {
    const Lanes numbers{Lanes::at(numbers_of(first)).numbers, Lanes::at(numbers_of(first) + Lanes::count).numbers};
    return shuffled<even_and_odd<Lanes::group, 1>>(numbers);
  }
}

template <int Direction = 1, class Lanes, class Point>
PHASOR_DETAIL_HOST_INLINE void store_points(Point* first, const Lanes& z) {
  if constexpr (std::is_same_v<Point, Lanes>) {
    first->re = z.re;
    first->im = z.im;
  } else if constexpr (Direction < 0) {
    store_points(first + 1 - Lanes::count, shuffled<backwards>(z));
  } else {
    const Lanes numbers = shuffled<alternating<Lanes::group>>(z);
    Lanes::at(numbers_of(first)).numbers = numbers.re;
    Lanes::at(numbers_of(first) + Lanes::count).numbers = numbers.im;
  }
}

// The factors for those points, from a table with one for each point of a row.
template <class Lanes, class Point, class Real>
PHASOR_DETAIL_HOST_INLINE Lanes load_factors(const complex<Real>* first) {
  if constexpr (std::is_same_v<Point, Lanes>) return {first->re - Lanes{}.re, first->im - Lanes{}.im};
  else return load_points<Lanes>(first);
}

// Calls f(first) for each Step of at least so many indices. The last overlaps the one before, if that makes it whole.
template <int Step, class F>
PHASOR_DETAIL_HOST_INLINE void in_whole_steps(index_t count, const F& f) {
  for (index_t first = 0; first < count; first += Step) f(lesser(first, count - Step));
}

// ---- A row in each lane.

// Rows of `width` numbers, `pitch` apart. If there are too few for the lanes, the last one repeats.
template <class Real>
struct row_group {
  Real* first;
  index_t rows, width, pitch;

  Real* operator[](index_t row) const { return first + lesser(row, rows - 1) * pitch; }
};

// Row r's numbers go to lane r, two to a point.
template <class Real, int Bytes>
void load_rows(row_group<const Real> from, lanes<Real, Bytes>* to) {
  using Lanes = lanes<Real, Bytes>;
  compiled_for(constant<Bytes>{}, [=] {
    if (from.width < Lanes::count) {
      for (index_t i = 0; i < from.width; ++i)
        for (int r = 0; r < Lanes::count; ++r) numbers_of(to)[i * Lanes::count + r] = from[r][i];
      return;
    }
    in_whole_steps<Lanes::count>(from.width, [&](index_t i) {
      alignas(64) typename Lanes::vector square[Lanes::count];
      unrolled<Lanes::count>([&](int r) { square[r] = Lanes::at(from[r] + i).numbers; });
      transpose<Lanes>(square);
      unrolled<Lanes::count>([&](int k) { Lanes::at(numbers_of(to) + (i + k) * Lanes::count).numbers = square[k]; });
    });
  });
}

template <class Real, int Bytes>
void store_rows(const lanes<Real, Bytes>* from, row_group<Real> to) {
  using Lanes = lanes<Real, Bytes>;
  compiled_for(constant<Bytes>{}, [=] {
    if (to.width < Lanes::count) {
      for (index_t i = 0; i < to.width; ++i)
        for (int r = 0; r < Lanes::count; ++r) to[r][i] = numbers_of(from)[i * Lanes::count + r];
      return;
    }
    in_whole_steps<Lanes::count>(to.width, [&](index_t i) {
      alignas(64) typename Lanes::vector square[Lanes::count];
      unrolled<Lanes::count>([&](int k) { square[k] = Lanes::at(numbers_of(from) + (i + k) * Lanes::count).numbers; });
      transpose<Lanes>(square);
      unrolled<Lanes::count>([&](int r) { Lanes::at(to[r] + i).numbers = square[r]; });
    });
  });
}

}  // namespace phasor::detail
