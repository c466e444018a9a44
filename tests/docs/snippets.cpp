// The code in the README and the docs. check_snippets.cmake finds each snippet here or in an example.
#include <algorithm>
#include <iostream>
#include <phasor/benchmark.hpp>

#include "support/testing.hpp"

namespace {

struct gate {
  float threshold;
  PHASOR_HOST_DEVICE ph::complex<float> operator()(ph::complex<float> bin) const {
    return ph::abs2(bin) > threshold ? bin : 0;
  }
};

struct is_summit {
  PHASOR_HOST_DEVICE bool operator()(const ph::neighbours<float>& near) const {
    return near[-1] < near[0] && near[0] > near[1];
  }
};

struct duck_tails {
  float decay;
  PHASOR_HOST_DEVICE float operator()(float& peak, float power) const {
    peak = power > decay * peak ? power : decay * peak;
    return power / (peak + 1e-20F);
  }
};

struct signals {
  test_executor gpu;
  dice random{1};
  ph::tensor<float, 2> x = make_sample<float>(gpu, random, ph::shape{2, 16000}).tensor, y{gpu, x.shape()};

  signals() { ph::assign(gpu, y, 0); }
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
  CHECK(to_string(ph::explain(ph::median<-2>(ph::abs(X)))) ==
        "2 kernels, 1 fused transform, 0 cuFFT calls, 213312 bytes of scratch\n"
        "  1. fused: rfft 512, store; 202 rows, 16 threads each\n"
        "     stores abs of rfft, of shape (2, 101, 257), in 207656 bytes, because median reads it across frames\n"
        "  2. pointwise over (2, 1, 257)");

  const auto ratio_masked = ph::let(ph::stft(x, framing), [&](const auto& speech) {
    return ph::let(ph::stft(y, framing),
                   [&](const auto& noise) { return speech * ph::abs(speech) / (ph::abs(speech) + ph::abs(noise)); });
  });
  CHECK(ph::explain(ratio_masked).fused_transforms == 2);
  CHECK(ph::explain(ratio_masked).kernels == 1);
}

TEST_CASE("the README's formula") {
  const test_executor gpu;
  const ph::tensor<float, 2> x{gpu, {64, 16000}}, y{gpu, x.shape()};
  ph::assign(gpu, x, 1);

  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto X = ph::stft(x, framing);  // x is [64, 16000]; nothing runs yet
  const auto denoised = ph::istft(X * ph::abs2(X) / (ph::abs2(X) + 0.5), framing);
  ph::assign(gpu, y, denoised);
  std::cout << ph::explain(denoised) << '\n';

  CHECK(std::abs(ph::to_vector(gpu, y)[5000] - 1) < 1e-4);
  CHECK(to_string(ph::explain(denoised)) ==
        "1 kernel, 2 fused transforms, 0 cuFFT calls, 0 bytes of scratch\n"
        "  1. fused: rfft 512, irfft 512, overlap-add; 8064 rows, 16 threads each");
}

TEST_CASE("the guide to masks") {
  const test_executor gpu;
  const auto x = ph::evaluate(gpu, ph::random_normal(ph::shape{2, 16000}, 1));  // [channels, samples]
  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto X = ph::stft(x, framing);  // [channels, frames, bins]
  const ph::tensor<float, 2> y{gpu, x.shape()};

  const auto shrunk = ph::istft(X * ph::abs2(X) / (ph::abs2(X) + 0.5), framing);
  const std::vector<float> samples = ph::to_vector(gpu, shrunk);
  CHECK(error_of(gpu, x, exact(samples)) < 0.05);  // most bins are far above 0.5
  CHECK(ph::explain(shrunk).kernels == 1);

  const auto peaks = ph::istft(X * (ph::abs(X) > 2 * ph::mean<-1>(ph::abs(X), ph::keepdims)), framing);
  std::cout << ph::explain(peaks) << '\n';
  CHECK(ph::explain(peaks).stages.at(0) ==
        "fused: rfft 512, reduction, irfft 512, overlap-add; 252 rows, 16 threads each");

  const auto summits = ph::istft(X * ph::filter<-1>(is_summit{}, ph::abs2(X), 1, 1), framing);
  CHECK(ph::explain(summits).kernels == 1);
  const auto steady = ph::istft(X * (ph::abs(X) < 2 * ph::median_filter<-2>(ph::abs(X), 9)), framing);
  CHECK(ph::explain(steady).kernels == 1);
  const auto quieter = ph::istft(X * ph::subtraction_mask(X, ph::mean<-2>(ph::abs2(X), ph::keepdims)), framing);
  CHECK(ph::explain(quieter).kernels == 3);
  const auto dry = ph::istft(X * ph::recur(duck_tails{0.9F}, 0.0, ph::abs2(X)).values, framing);
  CHECK(ph::explain(dry).kernels == 4);
  for (const ph::shape<2>& shape : {ph::shape{64, 16000}, ph::shape{1, 63 * 128}}) {
    const auto S = ph::stft(ph::tensor<float, 2>{gpu, shape}, framing);
    CHECK(ph::explain(ph::istft(S * ph::recur(duck_tails{0.9F}, 0.0, ph::abs2(S)).values, framing)).kernels == 1);
  }
  const auto filtered = ph::istft(X * ph::wiener_mask(X, 50.0, {.floor = 0.1}).values, framing);
  CHECK(filtered.shape() == x.shape());

  const index_t channels = 2;
  const std::vector chunks{ph::slice(x, 0, 1000), ph::slice(x, 1000, ph::end)};
  index_t played = 0;
  const auto play = [&](const auto& ready) {
    ph::assign(gpu, ph::slice(y, played, played + ready.extent(-1)), ready);
    played += ready.extent(-1);
  };
  ph::stft_stream analysis{gpu, framing, ph::shape{channels}};
  ph::istft_stream synthesis{gpu, framing, ph::shape{channels}};
  const ph::tensor<float, 3> peak{gpu, {channels, 1, framing.bins()}};
  ph::assign(gpu, peak, 0.0);

  const auto process = [&](const auto& frames) {
    const auto [gain, next_peak] = ph::recur(duck_tails{0.9F}, peak, ph::abs2(frames));
    play(synthesis.push(frames * gain, peak, next_peak));
  };
  for (const auto& chunk : chunks) process(analysis.push(chunk));
  process(analysis.flush());
  play(synthesis.flush());
  CHECK(played == y.extent(-1));
  CHECK(ph::to_vector(gpu, y) == ph::to_vector(gpu, dry));
  CHECK(ph::to_vector(gpu, y)[5000] != 0);

  const ph::tensor<float, 2>& grad_y = y;
  const ph::tensor<float, 3> mask{gpu, X.shape()};
  const auto G = ph::istft_adjoint(grad_y, framing, X.extent(-2));
  const auto grad_mask = ph::real(G * ph::conj(X));
  const auto grad_x = ph::stft_adjoint(G * mask, framing, x.extent(-1));
  CHECK(ph::explain(grad_mask).kernels == 1);
  CHECK(ph::explain(grad_x).kernels == 1);
}

TEST_CASE("the gradients of stateful masks, and their timing") {
  const ph::host_executor gpu;
  const auto x = ph::evaluate(gpu, ph::random_normal(ph::shape{2, 4000}, 1));
  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto grad_y = x.clone(gpu);

  const ph::iir_filter average{{0.1}, {1, -0.9}};  // level[t] = 0.1 power[t] + 0.9 level[t - 1]
  const auto soft_gate = [&](const auto& signal, const auto& threshold) {
    const auto spectrum = ph::stft(signal, framing);
    const auto level = average.along<-2>(ph::abs2(spectrum));
    return ph::istft(spectrum * level / (level + threshold), framing, signal.extent(-1));
  };

  const ph::tensor<float, 1> thresholds{gpu, {framing.bins()}};
  ph::assign(gpu, thresholds, 100);
  const auto gated = soft_gate(x, thresholds);
  const auto [grad_x, grad_thresholds] = ph::vjp(soft_gate, grad_y, x, thresholds);

  // Compares a gradient with the central difference of `result` as `input`, which it reads, is scaled.
  const auto check_gradient = [&](const auto& result, const auto& input, const auto& gradient) {
    const auto dot = [&](const auto& a, const auto& b) {
      const std::vector<float> left = ph::to_vector(gpu, a), right = ph::to_vector(gpu, b);
      return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
    };
    const double slope = dot(gradient, input);
    const auto original = input.clone(gpu);
    const auto loss_at = [&](double scale) {
      ph::assign(gpu, input, original * scale);
      return dot(result, grad_y);
    };
    CHECK(std::abs((loss_at(1.01) - loss_at(0.99)) / 0.02 / slope - 1) < 1e-3);
    ph::assign(gpu, input, original);
  };
  check_gradient(gated, x, grad_x);
  CHECK(grad_thresholds.shape() == thresholds.shape());

  std::cout << "forward:  " << ph::benchmark(gpu, gated, {.samples = 5}) << '\n';
  std::cout << "backward: " << ph::benchmark(gpu, grad_x, {.samples = 5}) << '\n';

  const auto ducked = [&](const auto& signal, const auto& exponent) {
    const auto spectrum = ph::stft(signal, framing);
    const auto gain = ph::stop_gradient(ph::recur(duck_tails{0.9F}, 0.0, ph::abs2(spectrum)).values);
    return ph::istft(spectrum * ph::pow(gain, exponent), framing, signal.extent(-1));
  };
  const ph::tensor<float, 1> exponents{gpu, {framing.bins()}};
  ph::assign(gpu, exponents, 0.5);
  check_gradient(ducked(x, exponents), exponents, std::get<1>(ph::vjp(ducked, grad_y, x, exponents)));
}

TEST_CASE_FIXTURE(signals, "convolution") {
  const auto v = make_sample<float>(gpu, random, ph::shape{256, 256}).tensor;
  // An impulse one row below the centre, so each convolution moves the image down by a row.
  const auto kernel = ph::evaluate(gpu, ph::cast<float>(ph::iota(v.shape()) == 129 * 256 + 128));
  reference::row moved = exact(ph::to_vector(gpu, v));
  const auto has_moved_down = [&] {
    std::rotate(moved.begin(), moved.end() - 256, moved.end());
    return error_of(gpu, v, moved) < 1e-6;
  };

  constexpr auto size = ph::fixed<256, 256>;
  const auto K = ph::evaluate(gpu, ph::fft2(ph::ifftshift(kernel), size));
  const auto step = ph::real(ph::ifftshift(ph::ifft2(K * ph::fft2(ph::fftshift(v), size), size)));
  std::cout << ph::explain(v, step) << '\n';
  ph::assign(gpu, v, step);
  CHECK(has_moved_down());
  CHECK(to_string(ph::explain(v, step)) ==
        "3 kernels, 4 fused transforms, 0 cuFFT calls, 1048576 bytes of scratch\n"
        "  1. fused: fft 256, store; 256 rows, 32 threads each\n"
        "     stores the result of fft, of shape (256, 256), in 524288 bytes, because the next kernel works along "
        "another axis\n"
        "  2. fused: fft 256, ifft 256, store; 256 columns, 16 threads each\n"
        "     stores roll of ifft, of shape (256, 256), in 524288 bytes, because the next kernel works along another "
        "axis\n"
        "  3. fused: ifft 256, store; 256 rows, 32 threads each");

  const ph::circular_convolver blur{gpu, kernel, size, ph::kernel_origin::center};
  ph::assign(gpu, v, blur(v));
  CHECK(has_moved_down());

  ph::assign(gpu, x, 1);
  const ph::fir_filter low_pass{gpu, ph::hann(101, ph::symmetry::symmetric) / 50};
  ph::assign(gpu, y, low_pass(x, ph::convolve_mode::same));
  CHECK(ph::to_vector(gpu, y)[5000] == doctest::Approx(1));
}

TEST_CASE_FIXTURE(signals, "lengths and conventions") {
  const index_t n_fft = 400;
  const ph::tensor<float, 2> power{gpu, {2, 201}};
  ph::assign(gpu, power, 0);
  ph::with_fixed<400, 512, ph::runtime_length>(n_fft,
                                               [&](auto n) { ph::assign(gpu, power, ph::abs2(ph::rfft(x, n))); });
  const std::vector<float> samples = ph::to_vector(gpu, x);
  const double dc = std::accumulate(samples.begin(), samples.begin() + n_fft, 0.0);
  CHECK(ph::to_vector(gpu, power)[0] == doctest::Approx(dc * dc));

  const ph::framing like_tensorflow{ph::fixed<512>,
                                    {.hop = 160,
                                     .window = ph::hann(400),
                                     .convention = ph::convention::tensorflow,
                                     .envelope = ph::envelope::steady}};
  CHECK(like_tensorflow.frames(16000) == 98);
}

TEST_CASE_FIXTURE(signals, "memory layouts") {
  const ph::framing framing{ph::fixed<512>, {.hop = 160, .window = ph::hann(400), .convention = ph::convention::torch}};
  const index_t samples = x.extent(-1);
  const auto stereo = ph::evaluate(gpu, ph::permute<1, 0>(x));
  const ph::tensor<float, 3> stored{gpu, {2, framing.bins(), framing.frames(samples)}};
  const ph::tensor<float, 2> output{gpu, stereo.shape()};
  ph::assign(gpu, stored, 0.5);

  const auto channels = ph::permute<1, 0>(stereo);  // [samples, 2], seen as [2, samples]
  const auto gain = ph::permute<0, 2, 1>(stored);   // [2, bins, frames], seen as [2, frames, bins]
  ph::assign(gpu, ph::permute<1, 0>(output), ph::istft(ph::stft(channels, framing) * gain, framing, samples));
  CHECK(error_of(gpu, output * 2, exact(ph::to_vector(gpu, stereo))) < 1e-6);
  const ph::schedule schedule = ph::explain(ph::istft(ph::stft(channels, framing) * gain, framing, samples));
  CHECK((schedule.kernels == 1 && schedule.scratch_bytes == 0));
}

TEST_CASE_FIXTURE(signals, "the registry") {
  const std::size_t limit = ph::registry::stats().limit;
  ph::registry::set_limit(64 << 20);
  ph::prepare(gpu, y, x * 2);
  const ph::registry_stats stats = ph::registry::stats();
  ph::registry::clear();
  CHECK(stats.limit == 64 << 20);
  ph::registry::set_limit(limit);
}
