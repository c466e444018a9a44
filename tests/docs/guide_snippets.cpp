// The code in the pages on fusion, limits, memory, streaming audio, architecture and contributing.
#include <iostream>

#include "support/gradients.hpp"

namespace guide_tests {
namespace {

struct noise {
  test_executor gpu;
  dice random{1};
  ph::tensor<float, 2> x = make_sample<float>(gpu, random, ph::shape{2, 16000}).tensor, y{gpu, x.shape()};
};

struct mirror_product_op {
  static constexpr const char* name = "mirror_product";
  static constexpr ph::detail::footprint needs{.axes = 1, .operands = ph::detail::reads::repeatedly};
  template <class Value>
  using result = Value;

  template <class Operand>
  struct evaluator : ph::detail::no_runs<evaluator<Operand>> {
    using value_type = typename Operand::value_type;
    index_t length;
    ph::detail::pack<Operand> operands;

    template <int Rank>
    value_type at(ph::detail::coords<Rank> position) const {
      const auto& row = ph::detail::item<0>(operands);
      const value_type own = row.at(position);
      position[-1] = length - 1 - position[-1];
      return own * row.at(position);
    }
  };

  template <int Rank>
  ph::shape<Rank> shape_of(const ph::shape<Rank>& operand) const {
    return operand;
  }
  bool operator==(const mirror_product_op&) const = default;

  template <class Tables, class E, class Operand>
  evaluator<Operand> lower(Tables& /*tables*/, const E& e, const Operand& operand) const {
    return {{}, e.extent(-1), {{operand}}};
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    return (g + flip(g)) * conj(flip(x));
  }
};

TEST_CASE_FIXTURE(noise, "the first formula of the page on fusion") {
  const ph::framing framing{ph::fixed<512>, {.hop = 160, .window = ph::hann(400)}};
  const auto X = ph::stft(x, framing);  // x is [2, 16000]
  const auto denoised = ph::istft(X * ph::abs2(X) / (ph::abs2(X) + 0.5), framing);
  std::cout << ph::explain(denoised) << '\n';
  CHECK(to_string(ph::explain(denoised)) ==
        "1 kernel, 2 fused transforms, 0 cuFFT calls, 0 bytes of scratch\n"
        "  1. fused: rfft 512, irfft 512, overlap-add; 202 rows, 16 threads each");

  const auto steady = ph::istft(X * (ph::abs(X) < 2 * ph::median_filter<-2>(ph::abs(X), 9)), framing);
  CHECK(ph::explain(steady).scratch_bytes == 0);
}

TEST_CASE_FIXTURE(noise, "the two kinds of length") {
  const auto fused = ph::rfft(x, ph::fixed<400>);  // phasor's FFT, inside the kernel that uses it
  const auto through_cufft = ph::rfft(x, 401);     // any length, chosen at run time
  CHECK(ph::explain(fused).cufft_calls == 0);
  CHECK(ph::explain(through_cufft).cufft_calls == 1);
}

TEST_CASE_FIXTURE(noise, "a prepared assignment finds all that it needs in the registry") {
  const ph::framing framing{ph::fixed<512>, {.hop = 160}};
  const auto e = ph::istft(ph::stft(x, framing), framing, x.extent(-1));
  ph::registry::clear();

  ph::prepare(gpu, y, e);  // makes the plans, tables and scratch
  const ph::registry_stats before = ph::registry::stats();
  ph::assign(gpu, y, e);  // finds them all in the registry
  CHECK(ph::registry::stats().misses == before.misses);
  CHECK(before.bytes > 0);
}

TEST_CASE_FIXTURE(noise, "a signal in chunks") {
  const std::vector chunks{ph::slice(x, 0, 1000), ph::slice(x, 1000, ph::end)};
  index_t played = 0;
  const auto play = [&](const auto& samples) {
    ph::assign(gpu, ph::slice(y, played, played + samples.extent(-1)), samples);
    played += samples.extent(-1);
  };

  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  ph::stft_stream analysis{gpu, framing, ph::shape{2}};  // two channels
  ph::istft_stream synthesis{gpu, framing, ph::shape{2}};
  const auto denoise = [&](const auto& X) { play(synthesis.push(X * ph::abs2(X) / (ph::abs2(X) + 0.5))); };

  for (const auto& chunk : chunks) denoise(analysis.push(chunk));  // each is [2, samples], of any length
  denoise(analysis.flush());
  play(synthesis.flush());

  const auto X = ph::stft(x, framing);
  CHECK(ph::to_vector(gpu, y) == ph::to_vector(gpu, ph::istft(X * ph::abs2(X) / (ph::abs2(X) + 0.5), framing)));
}

TEST_CASE_FIXTURE(noise, "an operation's gradient rule") {
  const auto product = [](const auto& z) { return ph::detail::make_node(mirror_product_op{}, ph::detail::as_node(z)); };
  const auto z = make_sample<ph::complex<double>>(gpu, random, ph::shape{5}).tensor;
  CHECK(gradient_error(gpu, random, product, z) < difference_tolerance);
}

}  // namespace
}  // namespace guide_tests
