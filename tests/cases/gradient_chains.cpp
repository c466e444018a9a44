// The gradients of random chains of operations against central differences. A compile-time seed picks the operations,
// and run-time seeds pick the shapes, parameters and values.
#include "support/gradients.hpp"

namespace gradient_chains_tests {

#ifndef FIRST_SEED
#define FIRST_SEED 0
#define SEEDS 3
#endif

namespace {

constexpr unsigned mixed(unsigned x) {
  x = ((x + 0x9E3779B9) ^ x >> 16) * 0x7FEB352D;
  x = (x ^ x >> 15) * 0x846CA68B;
  return x ^ x >> 16;
}

constexpr unsigned kinds_of_step = 24, steps_in_chain = 4;  // beside its transforms; six seeds draw every kind

struct distort {
  template <class T>
  PHASOR_HOST_DEVICE auto operator()(T z) const {
    return z + 0.1 * z * z;
  }
};

// Each step returns a longer expression of rank 3. Every call of the chain makes the same choices.
template <class Gain>
struct chain {
  dice random;
  const Gain& gain;

  template <unsigned Drawn, int Left, class E>
  auto extended(const E& e) {
    constexpr unsigned choice = mixed(Drawn), kind = (Drawn * 7 + mixed(Drawn / kinds_of_step)) % kinds_of_step;
    constexpr int axis = choice % 2 == 0 ? -1 : choice / 2 % 2 == 0 ? -2 : -3;
    if constexpr (Left == 0) return e;
    else if constexpr (Left % 3 == 2) return extended<Drawn, Left - 1>(transform<(choice / 4 % 5 != 0)>(e));
    else return extended<Drawn + 1, Left - 1>(step<kind, axis>(e));
  }

  template <bool Fixed, class E>
  static auto transform(const E& e) {
    const std::conditional_t<Fixed, ph::fixed_length<16>, index_t> n{ph::fixed<16>};
    if constexpr (std::is_same_v<typename E::value_type, double>) return ph::rfft(e, n, ph::fft_norm::ortho);
    else return ph::irfft(e, n);
  }

  template <unsigned Kind, int Axis, class E>
  auto step(const E& e) {
    const index_t extent = e.extent(Axis), a = random.between(0, extent - 1), b = random.between(1, 4);
    using enum ph::pad_mode;
    if constexpr (Kind == 0) return e * ph::slice<Axis>(gain, 0, 1) + e;
    else if constexpr (Kind == 1) return e * ph::tanh(ph::abs2(e));
    else if constexpr (Kind == 2) return ph::let(e, [&](const auto& x) { return x * ph::roll<Axis>(x, a); });
    else if constexpr (Kind == 3) return ph::slice<Axis>(e, a, ph::end, b);
    else if constexpr (Kind == 4) return ph::flip<Axis>(e);
    else if constexpr (Kind == 5) return ph::pad<Axis>(e, a, b, random.pick({constant, reflect, edge, wrap}));
    else if constexpr (Kind == 6) return ph::concat<Axis>(e, ph::slice<Axis>(e, 0, b) * 2);
    else if constexpr (Kind == 7) return ph::swapaxes<-2, (Axis == -1 ? -1 : -3)>(e);
    else if constexpr (Kind == 8) return ph::reshape(e, {e.extent(2), -1, e.extent(1)});
    else if constexpr (Kind == 9) return e * ph::mean<Axis>(e, ph::keepdims);
    else if constexpr (Kind == 10) return e / (1 + (ph::max<Axis>)(ph::abs2(e), ph::keepdims));
    else if constexpr (Kind == 11) return ph::unsqueeze<0>(ph::sum<0>(e));
    else if constexpr (Kind == 12) return ph::cumsum<Axis>(e);
    else if constexpr (Kind == 13) return ph::let(e, [](const auto& x) { return x * ph::softmax<Axis>(ph::real(x)); });
    else if constexpr (Kind == 14) return ph::smooth<Axis>(e, ph::hamming(b + 1));
    else if constexpr (Kind == 15) return ph::fft<Axis>(e, ph::fixed<6>);
    else if constexpr (Kind == 16) return ph::dct(e, random.between(1, e.extent(2)));
    else if constexpr (Kind == 17) return ph::fill_padding(ph::ragged{e, ph::iota(e.extent(0)) + b});
    else if constexpr (Kind == 18) return ph::take<Axis>(e, (3 * ph::iota(extent + b) + a) % extent);
    else if constexpr (Kind == 19) return ph::iir_filter{{1.0}, {1.0, -0.5}}.along<Axis>(e);
    else if constexpr (Kind == 20) return ph::map(distort{}, e);
    else if constexpr (Kind == 21) return ph::matmul(ph::slice(e, 0, 3), ph::swapaxes<-2, -1>(ph::slice(e, 0, 3)));
    else if constexpr (Kind == 22) return ph::frame(ph::overlap_add(e, b), e.extent(2), b + 1);
    else return ph::unsqueeze<1>(ph::overlap_add(e, b));
  }
};

template <unsigned Seed>
void check_chain(const test_executor& ex) {
  CAPTURE(Seed);
  for (unsigned trial = 0; trial < 6; ++trial) {
    CAPTURE(trial);
    dice random{trial};
    const ph::shape shape{random.between(1, 3), random.between(1, 5), random.between(10, 20)};
    const auto x = make_sample<double>(ex, random, shape).tensor;
    const auto gain = make_sample<double>(ex, random, ph::shape{1, 1, 1}).tensor;
    const auto formula = [&]<class X, class Gain>(const X& signal, const Gain& k) {
      return chain<Gain>{dice{trial}, k}.template extended<Seed * steps_in_chain, 6>(signal);
    };
    CHECK(gradient_error(ex, random, formula, x, gain) < difference_tolerance);
  }
}

}  // namespace

TEST_CASE("the gradients of random chains of operations") {
  const test_executor ex;
  [&]<unsigned... I>(std::integer_sequence<unsigned, I...>) {
    (check_chain<FIRST_SEED + I>(ex), ...);
  }(std::make_integer_sequence<unsigned, SEEDS>{});
}

}  // namespace gradient_chains_tests
