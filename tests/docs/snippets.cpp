// The code in the README and the docs. check_snippets.cmake finds each snippet here or in an example.
#include <iostream>

#include "support/testing.hpp"

namespace {

struct gate {
  float threshold;
  PHASOR_HOST_DEVICE ph::complex<float> operator()(ph::complex<float> bin) const {
    return ph::abs2(bin) > threshold ? bin : 0;
  }
};

struct signals {
  test_executor gpu;
  dice random{1};
  ph::tensor<float, 2> x = make_sample<float>(gpu, random, ph::shape{2, 16000}).tensor, y = x.clone(gpu);
};

}  // namespace

TEST_CASE_FIXTURE(signals, "masks") {
  const ph::framing framing{ph::fixed<512>, {.hop = 160, .window = ph::hann(400), .convention = ph::convention::torch}};
  const auto X = ph::stft(x, framing);
  ph::assign(gpu, y, ph::istft(X * ph::abs2(X) / (ph::abs2(X) + 0.5), framing, x.extent(-1)));
  CHECK(error_of(gpu, y, exact(ph::to_vector(gpu, x))) < 0.05);  // most bins are far above 0.5

  const ph::schedule schedule = ph::explain(ph::istft(ph::map(gate{0.1F}, X), framing));
  std::cout << schedule << '\n';
  CHECK(to_string(schedule) ==
        "1 kernel, 2 fused transforms, 0 cuFFT calls, 0 bytes of scratch\n"
        "  1. fused: rfft 512, irfft 512, overlap-add; 202 rows, 16 threads each");

  const auto ratio_masked = ph::let(ph::stft(x, framing), [&](const auto& speech) {
    return ph::let(ph::stft(y, framing),
                   [&](const auto& noise) { return speech * ph::abs(speech) / (ph::abs(speech) + ph::abs(noise)); });
  });
  CHECK(ph::explain(ratio_masked).fused_transforms == 2);
  CHECK(ph::explain(ratio_masked).kernels == 1);
}

TEST_CASE_FIXTURE(signals, "lengths and conventions") {
  const index_t n_fft = 400;
  const ph::tensor<float, 2> power{gpu, {2, 201}};
  ph::with_fixed<400, 512, ph::runtime_length>(n_fft,
                                               [&](auto n) { ph::assign(gpu, power, ph::abs2(ph::rfft(x, n))); });
  CHECK(ph::to_vector(gpu, power)[0] > 0);

  const ph::framing like_tensorflow{ph::fixed<512>,
                                    {.hop = 160,
                                     .window = ph::hann(400),
                                     .convention = ph::convention::tensorflow,
                                     .envelope = ph::envelope::steady}};
  CHECK(like_tensorflow.frames(16000) == 98);
}

TEST_CASE_FIXTURE(signals, "the registry") {
  ph::registry::set_limit(64 << 20);
  ph::prepare(gpu, y, x * 2);
  const ph::registry_stats stats = ph::registry::stats();
  ph::registry::clear();
  CHECK(stats.limit == 64 << 20);
}
