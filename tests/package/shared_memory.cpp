// The table of docs/install.md: the lengths whose fused kernels fit each architecture's shared memory.
#include <array>
#include <phasor/kernels/row_kernel.hpp>

namespace {

using namespace phasor::detail;

// In KiB for one block.
constexpr int sm_75 = 64, sm_86_89_120 = 99, sm_80_87 = 163;  // sm_90 and sm_100 have 227

enum class use : unsigned char { real, real_with_overlap_add, complex, column };

template <int Bytes>
struct sink {
  static constexpr int shared_bytes = Bytes;
};

template <class Real, use Use, int N>
constexpr int least_shared_bytes() {
  constexpr bool is_real = Use == use::real || Use == use::real_with_overlap_add;
  using Design = fft_design<Real, is_real ? N / 2 : N, Use == use::column ? -2 : 0>;
  constexpr int carried = Use == use::real_with_overlap_add ? N * sizeof(Real) : 0;
  return row_kernel<Design, 2, row_program<memory_evaluator<Real, 2>>, sink<carried>>::shape_within(0).shared_bytes;
}

constexpr int longest = 16384;

struct length_list {
  std::array<int, longest / 2> at{};
  int count = 0;
};
constexpr length_list lengths = [] {
  length_list all;
  for (int n = 2; n <= longest; n += 2)
    if (is_fixed_length(n)) all.at[all.count++] = n;
  return all;
}();

// Whether every fixed length up to `up_to` fits.
template <class Real, use Use>
constexpr bool fits(int kib, int up_to) {
  return [=]<int... I>(std::integer_sequence<int, I...>) {
    return ((lengths.at[I] > up_to || least_shared_bytes<Real, Use, lengths.at[I]>() <= kib * 1024) && ...);
  }(std::make_integer_sequence<int, lengths.count>{});
}

template <class Real, use Use>
constexpr bool fits_up_to(int on_sm_75, int on_sm_86, int on_sm_80) {
  return fits<Real, Use>(sm_75, on_sm_75) && fits<Real, Use>(sm_86_89_120, on_sm_86) &&
         fits<Real, Use>(sm_80_87, on_sm_80);
}

static_assert(fits_up_to<float, use::real>(8192, longest, longest));
static_assert(fits_up_to<float, use::real_with_overlap_add>(7680, 8192, longest));
static_assert(fits_up_to<float, use::complex>(7680, 8192, longest));
static_assert(fits_up_to<float, use::column>(1890, 8192, longest));
static_assert(fits_up_to<double, use::real>(6144, 8192, longest));
static_assert(fits_up_to<double, use::real_with_overlap_add>(3840, 4096, 8192));
static_assert(fits_up_to<double, use::complex>(3600, 4096, 8192));
static_assert(fits_up_to<double, use::column>(896, 4096, 8192));

}  // namespace
