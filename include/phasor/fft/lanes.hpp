// One complex number from each of several rows, in the CPU's vector registers. An FFT of these is the plain algorithm:
// it takes no shuffles, whatever the length, and no lane ever meets another.
#pragma once
#include <phasor/core/complex.hpp>
#include <phasor/core/host_vectors.hpp>
#include <phasor/core/pack.hpp>

namespace phasor::detail {

// Rows of `width` numbers, `pitch` apart. If there are too few for the lanes, the last one repeats.
template <class Real>
struct row_group {
  Real* first;
  index_t rows, width, pitch;

  Real* operator[](index_t row) const { return first + lesser(row, rows - 1) * pitch; }
};

// ---- A plain complex number is one lane.

// The real and imaginary parts of some points, in turn.
template <class Real>
Real* numbers_of(complex<Real>* points) {
  return reinterpret_cast<Real*>(points);
}

// Calls f(), compiled as one function for the instructions that these points need.
template <class Real, class F>
[[gnu::flatten, gnu::noinline]] void compiled_for(const complex<Real>* /*points*/, F f) {
  f();
}

// Row r's numbers go to lane r, two to a point.
template <class Real>
void load_rows(row_group<const Real> from, complex<Real>* to) {
  memcpy(static_cast<void*>(to), from.first, sizeof(Real) * from.width);
}
template <class Real>
void store_rows(complex<Real>* from, row_group<Real> to) {
  memcpy(to.first, from, sizeof(Real) * to.width);
}

// The numbers of one row go to each lane in turn.
template <class Real>
void deal(const Real* from, index_t points, complex<Real>* to) {
  memcpy(static_cast<void*>(to), from, sizeof(complex<Real>) * points);
}

// nvcc's device pass, which compiles none of this, would refuse vectors in the butterflies.
#if !defined(__GNUC__) || defined(__CUDA_ARCH__)

template <class Real>
using lanes = complex<Real>;

#else

// ---- Vectors.

// No function takes or returns a lone vector by value, since how that is passed depends on the instruction set.
template <class Real>
struct lanes {
  using value_type = Real;
  // NOLINTBEGIN(modernize-use-using): an alias would lose the attributes
  typedef Real vector __attribute__((vector_size(vector_bytes), aligned(16)));
  typedef Real unaligned __attribute__((vector_size(vector_bytes), aligned(sizeof(Real)), may_alias));
  // NOLINTEND(modernize-use-using)
  static constexpr int count = vector_bytes / sizeof(Real);
  vector re, im;

  PHASOR_DETAIL_INLINE friend lanes operator+(const lanes& a, const lanes& b) { return {a.re + b.re, a.im + b.im}; }
  PHASOR_DETAIL_INLINE friend lanes operator-(const lanes& a, const lanes& b) { return {a.re - b.re, a.im - b.im}; }
  PHASOR_DETAIL_INLINE friend lanes operator*(const lanes& a, Real b) { return {a.re * b, a.im * b}; }
  PHASOR_DETAIL_INLINE friend lanes conj(const lanes& a) { return {a.re, -a.im}; }
};

template <class Real>
typename lanes<Real>::vector* numbers_of(lanes<Real>* points) {
  return reinterpret_cast<typename lanes<Real>::vector*>(points);
}

template <class Real, class F>
PHASOR_DETAIL_VECTORS_AND_FMA void compiled_for(const lanes<Real>* /*points*/, F f) {
  f();
}

// Cuts two vectors into groups of Group elements, and each group into items of Item elements. Group by group, `re` gets
// the even items of both, and `im` the odd ones.
template <int Group, int Item, class Real, int... Is>
lanes<Real> unzipped(const lanes<Real>& z, std::integer_sequence<int, Is...> /*elements*/) {
  constexpr int half = Group / 2, count = sizeof...(Is);
  constexpr int even[] = {
      (Is % Group / half * count + Is / Group * Group + Is % half / Item * 2 * Item + Is % Item)...};
#ifdef __clang__
  return {__builtin_shufflevector(z.re, z.im, even[Is]...), __builtin_shufflevector(z.re, z.im, (even[Is] + Item)...)};
#else
  const decltype(z.re < z.im) picks{even[Is]...};
  return {__builtin_shuffle(z.re, z.im, picks), __builtin_shuffle(z.re, z.im, picks + Item)};
#endif
}

// Shuffles that stay within 16 bytes are one instruction each, as are those that move 16 bytes whole.
template <class Real, int Distance = 1>
void transpose(typename lanes<Real>::vector* square) {
  constexpr int count = lanes<Real>::count, group = 16 / sizeof(Real);
  unrolled<count / 2>([&](int pair) {
    const int first = pair / Distance * 2 * Distance + pair % Distance;
    const lanes<Real> shuffled = unzipped<(Distance < group ? group : count), (Distance < group ? 1 : group)>(
        lanes<Real>{square[first], square[first + Distance]}, std::make_integer_sequence<int, count>{});
    square[first] = shuffled.re;
    square[first + Distance] = shuffled.im;
  });
  if constexpr (2 * Distance < count) transpose<Real, 2 * Distance>(square);
}

template <class Real>
void load_rows(row_group<const Real> from, lanes<Real>* to) {
  compiled_for(to, [=] {
    constexpr int count = lanes<Real>::count;
    index_t i = 0;
    for (; i + count <= from.width; i += count) {
      typename lanes<Real>::vector square[count];
      unrolled<count>(
          [&](int r) { square[r] = *reinterpret_cast<const typename lanes<Real>::unaligned*>(from[r] + i); });
      transpose<Real>(square);
      unrolled<count>([&](int k) { numbers_of(to)[i + k] = square[k]; });
    }
    for (; i < from.width; ++i)
      for (int r = 0; r < count; ++r) numbers_of(to)[i][r] = from[r][i];
  });
}

template <class Real>
void store_rows(lanes<Real>* from, row_group<Real> to) {
  compiled_for(from, [=] {
    constexpr int count = lanes<Real>::count;
    index_t i = 0;
    for (; i + count <= to.width; i += count) {
      typename lanes<Real>::vector square[count];
      unrolled<count>([&](int k) { square[k] = numbers_of(from)[i + k]; });
      transpose<Real>(square);
      unrolled<count>([&](int r) { *reinterpret_cast<typename lanes<Real>::unaligned*>(to[r] + i) = square[r]; });
    }
    for (; i < to.width; ++i)
      for (int r = 0; r < count; ++r) to[r][i] = numbers_of(from)[i][r];
  });
}

template <class Real>
void deal(const Real* from, index_t points, lanes<Real>* to) {
  constexpr int count = lanes<Real>::count;
  compiled_for(to, [=] {
    for (index_t i = 0; i < points; ++i) {
      lanes<Real> numbers;
      numbers.re = *reinterpret_cast<const typename lanes<Real>::unaligned*>(from + 2 * i * count);
      numbers.im = *reinterpret_cast<const typename lanes<Real>::unaligned*>(from + (2 * i + 1) * count);
      to[i] = unzipped<count, 1>(numbers, std::make_integer_sequence<int, count>{});
    }
  });
}

#endif

template <class Real>
inline constexpr int lane_count = sizeof(lanes<Real>) / sizeof(complex<Real>);

}  // namespace phasor::detail
