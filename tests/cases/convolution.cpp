// Convolutions against direct sums.
#include "support/counting_memory.hpp"
#include "support/testing.hpp"

namespace convolution_tests {

namespace {

using naive::array;
using naive::indices;
using naive::number;
using enum ph::convolve_mode;

// Over the last two axes. With a period, positions wrap; `first` is where the result starts in the full one.
array direct(const array& x, const array& kernel, const indices& shape, const indices& first, bool periodic = false) {
  return naive::generate(shape, [&](const indices& at) {
    number sum;
    indices from = at, tap = at;
    for (tap[1] = 0; tap[1] < kernel.extent(-2); ++tap[1]) {
      for (tap[2] = 0; tap[2] < kernel.extent(-1); ++tap[2]) {
        for (const int axis : {1, 2}) {
          from[axis] = at[axis] + first[axis - 1] - tap[axis];
          if (periodic) from[axis] = (from[axis] + shape[axis]) % shape[axis];
        }
        if (from[1] >= 0 && from[1] < x.extent(-2) && from[2] >= 0 && from[2] < x.extent(-1))
          sum += x.at(from) * kernel.at(tap);
      }
    }
    return sum;
  });
}

array direct(const array& x, const array& kernel, ph::convolve_mode mode) {
  indices shape{std::max(x.extent(-3), kernel.extent(-3))}, first;
  for (const int axis : {-2, -1}) {
    const index_t a = x.extent(axis), b = kernel.extent(axis);
    shape.push_back(mode == full ? a + b - 1 : mode == same ? a : std::abs(a - b) + 1);
    first.push_back((a + b - 1 - shape.back()) / 2);
  }
  return direct(x, kernel, shape, first);
}

struct signals {
  test_executor ex;
  dice random{1};

  sample<float, 3> draw(const ph::shape<3>& shape) { return make_sample<float>(ex, random, shape); }
};

}  // namespace

TEST_CASE_FIXTURE(signals, "one axis, in one kernel where the signal is long and the filter has up to 2,048 taps") {
  for (const auto& [samples, taps, fuses] : {std::tuple{9000, 33, true},
                                             {3100, 2048, true},
                                             {3100, 2049, false},
                                             {40, 7, false},
                                             {5, 60, false},
                                             {1, 1, false}}) {
    CAPTURE(taps);
    const auto x = draw({1, 1, samples}), kernel = draw({taps < 100 ? 2 : 1, 1, taps});
    const array whole = direct(x.array(), kernel.array(), full);
    for (const auto mode : {full, same, valid}) {
      const auto y = ph::convolve<-1>(x.tensor, kernel.tensor, mode);
      CHECK(y.extent(-1) == (mode == full   ? samples + taps - 1
                             : mode == same ? samples
                                            : std::abs(samples - taps) + 1));
      CHECK(error_of(ex, y, naive::slice(whole, -1, (whole.extent(-1) - y.extent(-1)) / 2, y.extent(-1))) < 1e-6);
      const ph::schedule schedule = ph::explain(y);
      CHECK((schedule.kernels == 1 && schedule.scratch_bytes == 0) == fuses);
    }
  }
}

TEST_CASE_FIXTURE(signals, "a NaN spoils the blocks that hold it, and no other row") {
  const auto x = draw({2, 1, 12000}), kernel = draw({1, 1, 5});
  ph::assign(ex, ph::slice(ph::slice<0>(x.tensor, 0, 1), 500, 501), NAN);
  const auto y = ph::to_vector(ex, ph::convolve<-1>(x.tensor, kernel.tensor));
  CHECK(std::isnan(y[500]));
  CHECK(std::none_of(y.begin() + 4096, y.end(), [](float value) { return std::isnan(value); }));
}

TEST_CASE_FIXTURE(signals, "two axes, in each mode") {
  const auto x = draw({2, 9, 12});
  for (const auto& kernel : {draw({1, 4, 3}), draw({2, 1, 5})}) {
    for (const auto mode : {full, same, valid}) {
      const auto y = ph::convolve<1, 2>(x.tensor, kernel.tensor, mode, ph::fixed<16, 16>);
      CHECK(error_of(ex, y, direct(x.array(), kernel.array(), mode)) < 1e-6);
      CHECK(ph::explain(y).kernels == 4);  // the rows of each operand, the columns, and the rows back
    }
  }
  const auto tall = draw({1, 10, 3}).tensor;
  CHECK_REFUSED(ph::shape_error, "neither of the shapes (2, 9, 12) and (1, 10, 3)",
                ph::convolve<1, 2>(x.tensor, tall, valid));
  CHECK_REFUSED(ph::shape_error, "(16, 16) are too small for a full result of (18, 14)",
                ph::convolve<1, 2>(x.tensor, tall, full, ph::fixed<16, 16>));
  CHECK_REFUSED(ph::shape_error, "do not broadcast", ph::correlate<-1>(x.tensor, tall));
  CHECK_REFUSED(ph::shape_error, "nothing to convolve", ph::convolve<-1>(x.tensor, ph::slice(x.tensor, 0, 0)));
}

TEST_CASE_FIXTURE(signals, "a circular convolver, plain and centred") {
  const auto x = draw({2, 16, 16}), kernel = draw({1, 5, 4});
  for (const bool centred : {false, true}) {
    const ph::circular_convolver convolver{ex, kernel.tensor, ph::fixed<16, 16>,
                                           centred ? ph::kernel_origin::center : ph::kernel_origin::first};
    CHECK(error_of(ex, convolver(x.tensor),
                   direct(x.array(), kernel.array(), {2, 16, 16}, centred ? indices{2, 2} : indices{0, 0}, true)) <
          1e-6);
    CHECK(ph::explain(x.tensor, convolver(x.tensor)).kernels == 3);
    CHECK_REFUSED(ph::shape_error, "(1, 5, 4) does not end in (16, 16)", convolver(kernel.tensor));
  }
  CHECK_REFUSED(ph::shape_error, "does not fit the sizes (4, 4)",
                ph::circular_convolver{ex, kernel.tensor, ph::shape{4, 4}});
}

TEST_CASE_FIXTURE(signals, "a filter gives the same whole and in chunks") {
  const auto x = draw({2, 1, 100});
  for (const index_t taps : {1, 6, 16}) {
    const auto kernel = draw({2, 1, taps});
    const array expected = direct(x.array(), kernel.array(), full);
    const ph::fir_filter filter{ex, kernel.tensor, ph::fixed<16>};
    CHECK(error_of(ex, filter(x.tensor), expected) < 1e-6);
    CHECK(ph::explain(filter(x.tensor)).fused_transforms == 2);

    ph::fir_stream stream{ex, filter, ph::shape{2, 1}};
    for (int signal = 0; signal < 2; ++signal) {
      const ph::tensor<float, 3> y{ex, {2, 1, 99 + taps}};
      for (index_t start = 0, stop = 0; start < 100; start = stop) {
        stop = std::min<index_t>(start + random.between(0, 25), 100);
        ph::assign(ex, ph::slice(y, start, stop), stream.push(ph::slice(x.tensor, start, stop)));
      }
      ph::assign(ex, ph::slice(y, 100, ph::end), stream.flush());
      CHECK(error_of(ex, y, expected) < 1e-6);
    }
  }
  CHECK_REFUSED(ph::shape_error,
                "100 taps need a longer block than 16; to stream them in short blocks, use a partitioned_filter",
                ph::fir_filter{ex, x.tensor, ph::fixed<16>});
}

TEST_CASE_FIXTURE(signals, "a partitioned stream gives each block as it is complete, and allocates nothing") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor counted = executor_with(memory);
  const auto x = draw({1, 1, 45});
  const auto check = [&](auto block, index_t taps) {
    CAPTURE(taps);
    const auto kernel = draw({2, 1, taps});
    const ph::partitioned_filter filter{ex, kernel.tensor, block};
    ph::partitioned_stream stream{counted, filter, ph::shape{1, 1}, 25};
    std::vector<float> results[2];
    for (auto& result : results) {
      const ph::tensor<float, 3> y{ex, {2, 1, 44 + taps}};
      const std::size_t allocations = memory->allocations;
      for (index_t start = 0, stop = 0; start < 45; start = stop) {
        stop = std::min<index_t>(start + random.between(0, 25), 45);
        const auto blocks = stream.push(ph::slice(x.tensor, start, stop));
        REQUIRE(blocks.extent(-1) == (stop / block - start / block) * block);
        ph::assign(counted, ph::slice(y, start / block * block, stop / block * block), blocks);
      }
      ph::assign(counted, ph::slice(y, 45 / block * block, ph::end), stream.flush());
      counted.synchronize();
      CHECK(error_of(ex, y, direct(x.array(), kernel.array(), full)) < 1e-6);
      if (&result != results) CHECK(memory->allocations == allocations);
      result = ph::to_vector(ex, y);
    }
    CHECK(results[0] == results[1]);
  };
  for (const index_t taps : {1, 8, 30, 270}) check(ph::fixed<8>, taps);  // the last takes two passes to sum
#ifndef __CUDACC__
  check(7, 30);
#endif
}

TEST_CASE_FIXTURE(signals, "a partitioned stream forgets a NaN, and refuses what does not fit") {
  const auto taps = draw({2, 1, 20}).tensor, chunk = draw({1, 1, 60}).tensor;
  const ph::tensor<float, 3> wet{ex, {2, 1, 56}};
  const test_executor& gpu = ex;
  constexpr auto block = ph::fixed<8>;
  ph::assign(ex, ph::slice(chunk, 9, 10), NAN);

  const ph::partitioned_filter room{gpu, taps, block};
  ph::partitioned_stream reverb{gpu, room, ph::shape{1, 1}};
  ph::assign(gpu, wet, reverb.push(chunk));

  const auto y = ph::to_vector(ex, wet);
  for (int i = 0; i < 56; ++i) CHECK(std::isnan(y[i]) == (8 <= i && i < 40));
  CHECK_REFUSED(ph::shape_error, "the number of taps must be at least 1",
                ph::partitioned_filter{ex, ph::slice(taps, 0, 0), ph::fixed<8>});
  CHECK_REFUSED(ph::shape_error, "the batch shape (3, 1) does not broadcast against the taps' (2, 1)",
                ph::partitioned_stream{ex, ph::partitioned_filter{ex, taps, ph::fixed<8>}, ph::shape{3, 1}});
}

TEST_CASE("next_fast_len is the next even length with small factors") {
  const auto is_fast = [](index_t n) {
    const bool even = n % 2 == 0;
    for (const index_t prime : {2, 3, 5, 7})
      while (n % prime == 0) n /= prime;
    return even && n == 1;
  };
  for (index_t n = 1, next = 1; n < 5000; ++n) {
    while (next < n || !is_fast(next)) ++next;
    REQUIRE(ph::next_fast_len(n) == next);
  }
  static_assert(ph::fixed<ph::next_fast_len(1025)> == 1050);
}

TEST_CASE_FIXTURE(signals, "medians of sorted, repeated and even counts") {
  const auto x = ph::evaluate(ex, floor(ramp(ex, ph::shape{2, 1000}) / 2));
  CHECK(ph::to_vector(ex, ph::median(x)) == std::vector<float>{250, 750});
  CHECK(ph::to_vector(ex, ph::median(ph::slice(x, 0, 2))) == std::vector<float>{0.5, 500.5});
}

}  // namespace convolution_tests
