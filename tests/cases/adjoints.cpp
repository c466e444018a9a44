// The dot-product test: for a linear A and its adjoint B, Re <A x, g> = Re <x, B g> for every x and g.
#include "support/stft_checks.hpp"

namespace adjoints_tests {

namespace {

struct products {
  test_executor ex;
  dice random{1};

  static long double dot(const reference::row& a, const reference::row& b) {
    return naive::sum(zip(a, b, [](auto x, auto y) { return x * conj(y); })).real();
  }

  template <class T, int Rank, class Forward, class Adjoint>
  void check(const ph::shape<Rank>& shape, const Forward& forward, const Adjoint& adjoint) {
    const auto x = make_sample<T>(ex, random, shape);
    const auto y = forward(x.tensor);
    const auto g = make_sample<typename decltype(y)::value_type>(ex, random, y.shape());
    const auto back = adjoint(g.tensor);
    REQUIRE(back.shape() == shape);
    const reference::row ax = exact(ph::to_vector(ex, y)), bg = exact(ph::to_vector(ex, back));
    const long double scale =
        std::sqrt(dot(ax, ax) * dot(g.flat, g.flat)) + std::sqrt(dot(bg, bg) * dot(x.flat, x.flat));
    CHECK(std::abs(dot(ax, g.flat) - dot(x.flat, bg)) <= tolerance<double> * scale);
  }

  // Odd seeds take any pad mode, and signals so short that they are mirrored more than once.
  template <class Length>
  void check_stft(Length n_fft, unsigned seed) {
    CAPTURE(seed);
    random = dice{seed};
    stft_problem problem = random_problem(random, n_fft);
    if (seed % 2 == 1 && problem.reference.library != "torch") {
      using enum ph::pad_mode;
      problem.options.pad_mode = random.pick({reflect, symmetric, edge, wrap});
      problem.options.center = true;
      problem.samples = random.between(1, random.coin() ? 3 : 3 * n_fft);
    }
    const ph::framing framing{n_fft, problem.options};
    check<double>(
        ph::shape{2, problem.samples}, [&](const auto& x) { return ph::stft(x, framing); },
        [&](const auto& g) { return ph::stft_adjoint(g, framing, problem.samples); });

    const index_t frames = framing.frames(problem.samples), extra = problem.reference.library == "torch" ? 0 : n_fft;
    const index_t length = random.between(1, std::max<index_t>(framing.samples(frames), 1) + extra);
    check<ph::complex<double>>(
        ph::shape{2, frames, framing.bins()}, [&](const auto& X) { return ph::istft(X, framing, length); },
        [&](const auto& g) { return ph::istft_adjoint(g, framing, frames); });
  }
};

}  // namespace

TEST_CASE_FIXTURE(products, "the real transforms, with each norm, of even and odd length") {
  for (const auto norm : {ph::fft_norm::backward, ph::fft_norm::ortho, ph::fft_norm::forward}) {
    for (const index_t n : {1, 2, 9, 12}) {
      check<double>(
          ph::shape{2, n, 3}, [&](const auto& x) { return ph::rfft<1>(x, n, norm); },
          [&](const auto& g) { return ph::rfft_adjoint<1>(g, n, norm); });
      check<ph::complex<double>>(
          ph::shape{2, n / 2 + 1, 3}, [&](const auto& X) { return ph::irfft<1>(X, n, norm); },
          [&](const auto& g) { return ph::irfft_adjoint<1>(g, n, norm); });
    }
  }
}

TEST_CASE_FIXTURE(products, "frame and overlap_add") {
  for (int trial = 0; trial < 30; ++trial) {
    const index_t width = random.between(1, 9), hop = random.between(1, 12), samples = random.between(width, 50);
    const index_t frames = random.between(1, 6), offset = random.between(0, 10);
    check<double>(
        ph::shape{2, samples}, [&](const auto& x) { return ph::frame(x, width, hop); },
        [&](const auto& g) { return ph::frame_adjoint(g, hop, samples); });
    check<double>(
        ph::shape{2, frames, width}, [&](const auto& x) { return ph::overlap_add(x, hop, {offset, samples}); },
        [&](const auto& g) { return ph::overlap_add_adjoint(g, hop, frames, width, offset); });
  }
}

TEST_CASE_FIXTURE(products, "padding of every mode, which may drop, cut, and go round several times") {
  for (int trial = 0; trial < 300; ++trial) {
    using enum ph::pad_mode;
    const index_t length = random.between(0, random.coin() ? 4 : 90), padded = random.between(0, 120);
    const ph::pad_to_options options{random.between(-12, 12), random.between(0, 12),
                                     random.pick({constant, reflect, symmetric, edge, wrap})};
    const auto along = [&]<int Axis>(const ph::shape<2>& shape) {
      const auto pad = [&](const auto& x) { return ph::pad_to<Axis>(x, padded, options); };
      const auto map = pad(ph::tensor<double, 2>{ex, shape}).op.map;
      check<double>(shape, pad, [&](const auto& g) { return ph::detail::pad_adjoint(map, g); });
    };
    along.operator()<-1>({2, length});
    along.operator()<-2>({length, 40});
  }
}

TEST_CASE_FIXTURE(products, "stft and istft in every convention") {
  for (unsigned seed = 0; seed < 100; ++seed) check_stft(ph::fixed<16>, seed);
  for (unsigned seed = 100; seed < 130; ++seed) check_stft(index_t{15}, seed);
}

TEST_CASE_FIXTURE(products, "each is one kernel, and margins that copy samples add a small one each") {
  const ph::tensor<ph::complex<double>, 3> G{ex, {2, 101, 9}};
  const ph::framing zeros{ph::fixed<16>, {.hop = 4}},
      mirrored{ph::fixed<16>, {.hop = 4, .convention = ph::convention::torch}};
  CHECK(ph::explain(ph::istft_adjoint(ph::tensor<double, 2>{ex, {2, 400}}, mirrored, 101)).kernels == 1);
  CHECK(ph::explain(ph::stft_adjoint(G, zeros, 400)).kernels == 1);
  const ph::schedule schedule = ph::explain(ph::stft_adjoint(G, mirrored, 400));
  CHECK((schedule.kernels == 3 && schedule.scratch_bytes == sizeof(double) * 2 * 2 * 8));
  CHECK_REFUSED(ph::shape_error, "(2, 101, 9) does not end in (76, 9)", ph::stft_adjoint(G, zeros, 300));
}

}  // namespace adjoints_tests
