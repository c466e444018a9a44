// What an assignment computes once: shared values stay right, and costly ones are not repeated.
#include "support/testing.hpp"

namespace sharing_tests {

namespace {

constexpr auto n = ph::fixed<16>;

struct counted {
  unsigned* reads;

  PHASOR_HOST_DEVICE float operator()(float x) const {
#ifdef __CUDA_ARCH__
    atomicAdd(reads, 1U);
#else
    ++std::atomic_ref{*reads};
#endif
    return x;
  }
};

}  // namespace

TEST_CASE("a tied result does not reuse what an earlier one stored of its destination") {
  const test_executor ex;
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 3, 16});
  const ph::tensor<float, 3> features{ex, {2, 3, 9}}, peak{ex, {2, 1, 1}};
  ph::assign(ex, features, 100.0);
  ph::assign(ex, ph::tie(peak, features),
             ph::tie(ph::max<-2, -1>(features, ph::keepdims), ph::clip_below_peak(abs(ph::rfft(x.tensor)), 1)));
  CHECK(ph::to_vector(ex, peak) == std::vector<float>{100, 100});
  CHECK(error_of(ex, features, naive::clip_below_peak(abs(naive::rfft(x.array(), 16)), {-2, -1}, 1)) < 1e-6);
}

TEST_CASE("lets of a tensor and of a view are two values, though they lower to one type") {
  const test_executor ex;
  dice random{1};
  const auto a = make_sample<float>(ex, random, ph::shape{2, 16}), b = make_sample<float>(ex, random, ph::shape{2, 16});
  const auto squared = [](const auto& x) { return ph::let(ph::rfft(x, n), [](const auto& X) { return X * X; }); };
  const naive::array A = naive::rfft(a.array(), 16), B = naive::rfft(b.array(), 16);
  CHECK(error_of(ex, squared(a.tensor) + squared(strided_view(b.tensor.data(), {2, 16}, {})), A * A + B * B) < 1e-6);
}

TEST_CASE("a let inside another of its type is a value of its own, beside any unnamed uses of either") {
  const test_executor ex;
  dice random{1};
  const auto a = make_sample<float>(ex, random, ph::shape{2, 16}), b = make_sample<float>(ex, random, ph::shape{2, 16});
  for (const auto* const third : {&a, &b}) {
    const auto e = ph::let(ph::rfft(a.tensor, n), [&](const auto& A) {
      return ph::let(ph::rfft(b.tensor, n), [&](const auto& B) { return A * B * B + ph::rfft(third->tensor, n); });
    });
    const naive::array A = naive::rfft(a.array(), 16), B = naive::rfft(b.array(), 16);
    CHECK(error_of(ex, e, A * B * B + naive::rfft(third->array(), 16)) < 1e-6);
    CHECK(ph::explain(e).fused_transforms == (third == &a ? 2 : 3));
  }
}

TEST_CASE("a named transform is shared with its unnamed uses, in the kernel that compares values too") {
  const test_executor ex;
  const auto a = ramp(ex, ph::shape{2, 16}), b = ramp(ex, ph::shape{2, 16});
  const auto r = ph::irfft(ph::rfft(a, n) * ph::conj(ph::rfft(b, n)), n);
  CHECK(ph::explain(r * ph::let(r, [](const auto& x) { return x * x; })).fused_transforms == 3);
}

TEST_CASE("settings are compared by their bits, so a NaN equals itself and 0 differs from -0") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{2, 16});
  const auto spectrum = [&](double fill) { return ph::rfft(ph::pad(x, 0, 1, ph::pad_mode::constant, fill), n); };
  CHECK(ph::explain(spectrum(NAN) * spectrum(NAN)).fused_transforms == 1);
  CHECK(ph::explain(spectrum(0.0) * spectrum(-0.0)).fused_transforms == 2);
  CHECK(ph::to_vector(ex, abs(spectrum(NAN) * spectrum(NAN))) == ph::to_vector(ex, abs(spectrum(1) * spectrum(1))));
}

// The slack is for groups that have no row left, and repeat the last, and for slots past the end of a row.
TEST_CASE("no costly node runs more often than its result has rows, however far it is broadcast") {
  const test_executor ex;
  constexpr index_t rows = 128, copies = 20;
  const auto reads = tensor_of<unsigned>(ex, {0});
  const auto x = ph::map(counted{reads.data()}, ramp(ex, ph::shape{rows, 16}));
  const auto other = ramp(ex, ph::shape{copies, rows, 16});
  const auto check = [&](const char* name, const auto& e) {
    CAPTURE(std::string{name});
    ph::assign(ex, reads, 0);
    ph::evaluate(ex, e);
    const index_t count = ph::to_vector(ex, reads)[0];
    CHECK(count >= x.size());
    CHECK(count <= x.size() * 5 / 4);
  };
  const auto beside_a_transform = [&](const auto& costly) { return abs(ph::rfft(other, n)) * costly; };
  check("a sum", other * ph::sum<-1>(x, ph::keepdims));
  check("a median", other * ph::median<-1>(x, ph::keepdims));
  check("a fused transform", ph::slice(other, 0, 9) * abs(ph::rfft(x, n)));
  check("a tiled transform", ph::rfft(other) * ph::rfft(x));
  check("a sum beside a transform", beside_a_transform(ph::sum<-1>(x, ph::keepdims)));
  check("a scan beside a transform", beside_a_transform(ph::slice(ph::cumsum(x), 0, 9)));
  check("a filterbank beside a transform", beside_a_transform(ph::dct(x, 9)));
}

}  // namespace sharing_tests
