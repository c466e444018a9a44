// The dot-product test: for a linear A and its adjoint B, Re <A x, g> = Re <x, B g> for every x and g.
#include "support/layouts.hpp"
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

// The gradient of a signal that is padded and then framed, from the gradient at its frames.
struct folding {
  index_t samples, padded, hop, offset;
  ph::pad_to_options padding;

  // Mostly margins that a sink can fold, and otherwise anything.
  static folding at_random(dice& random, index_t frames, index_t width) {
    using enum ph::pad_mode;
    const index_t hop = random.between(std::max<index_t>(width / 12, 1), random.coin() ? width / 2 : width + 3);
    const index_t spanned = (frames - 1) * hop + width;
    if (random.between(0, 3) == 0)
      return {
          random.between(1, spanned + width),
          random.between(1, spanned + width),
          hop,
          random.between(0, width),
          {random.between(-3, 2 * width), random.between(0, 2 * width), random.pick({constant, reflect, edge, wrap})}};
    const index_t before = random.coin() ? width / 2 : random.between(0, width - 1);
    const index_t after = random.coin() ? before : random.between(0, width - 1);
    return {std::max<index_t>(spanned - before - after + random.between(-hop, hop), 1),
            spanned,
            hop,
            0,
            {before, after, random.pick({constant, reflect, reflect, symmetric, edge})}};
  }

  template <class Frames>
  auto of(const Frames& frames) const {
    const auto map = ph::pad_to(ph::iota(samples), padded, padding).op.map;
    return ph::detail::pad_adjoint(map, ph::overlap_add(frames, hop, {offset, padded}));
  }

  // Padding the numbers from 1 on shows where each term belongs.
  reference::row expected(const reference::row& frames, const ph::shape<3>& shape) const {
    const auto source = ph::to_vector(ph::host_executor{}, ph::pad_to(ph::iota(samples) + 1, padded, padding));
    reference::row sums(shape[0] * samples);
    for (index_t i = 0; i < shape.size(); ++i)
      if (const index_t at = i / shape[2] % shape[1] * hop + i % shape[2] - offset;
          at >= 0 && at < padded && source[at])
        sums[i / shape[2] / shape[1] * samples + source[at] - 1] += frames[i];
    return sums;
  }
};

struct less_the_last {
  template <class Neighbours>
  PHASOR_HOST_DEVICE double operator()(const Neighbours& around) const {
    return around[0] - around[-1] / 2;
  }
};

// The result must have the same bits in any layout, and so however the frames are dealt out.
template <class Length, class Rows>
void check_folding(Length n_fft, unsigned seed, index_t most_frames, const Rows& rows_of) {
  CAPTURE(seed);
  const test_executor ex;
  dice random{seed};
  using bin = ph::complex<double>;
  const ph::shape spectra{random.between(1, 3), random.between(1, random.coin() ? 6 : most_frames), n_fft / 2 + 1};
  const std::vector<bin> bins = random.noise<bin>(spectra.size());
  const folding fold = folding::at_random(random, spectra[1], n_fft);
  const auto folded = [&](const axis_order<3>& from, const axis_order<2>& to) {
    const laid_out<bin, 3> input{ex, spectra, from, bins};
    const laid_out<double, 2> result{ex, {spectra[0], fold.samples}, to};
    ph::assign(ex, result.view(), fold.of(rows_of(ph::irfft(input.view(), n_fft))));
    return result.values();
  };
  const laid_out<bin, 3> G{ex, spectra, frames_first, bins};
  const auto rows = rows_of(ph::evaluate(ex, ph::irfft(G.view(), n_fft)));
  const reference::row result = folded(frames_first, planar);
  CHECK(reference::relative_error(result, fold.expected(exact(ph::to_vector(ex, rows)), rows.shape())) < 1e-14);
  CHECK(folded(any_order<3>(random), any_order<2>(random)) == result);
}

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

TEST_CASE("an overlap-add folds the margins of any padding, in any layout") {
  const auto as_they_are = [](const auto& rows) { return rows; };
  const auto with_the_last = [](const auto& rows) { return ph::filter<-2>(less_the_last{}, rows, 1, 0); };
  for (unsigned seed = 0; seed < 10U * repeats(20); ++seed) {
    check_folding(ph::fixed<16>, seed, 200, as_they_are);
    if (seed % 4 == 0) check_folding(ph::fixed<16>, seed, 200, with_the_last);
    if (seed % 4 == 1) check_folding(index_t{15}, seed, 200, as_they_are);
    if (seed % 4 == 2 && on_host) check_folding(index_t{2048}, seed, 60, as_they_are);  // tiles hand on their sums
  }
}

TEST_CASE_FIXTURE(products, "folded margins are complete before the work that follows, which may update an array") {
  const ph::framing framing{ph::fixed<16>, {.hop = 4, .convention = ph::convention::torch}};
  const auto G = make_sample<ph::complex<double>>(ex, random, ph::shape{2, 101, 9});
  const auto x = make_sample<float>(ex, random, ph::shape{2, 400});
  const auto gradient = ph::stft_adjoint(G.tensor, framing, 400);
  const auto expected = zip(x.flat, exact(ph::to_vector(ex, gradient)), [](auto a, auto g) { return a - abs(g); });
  const auto step = ph::cast<float>(x.tensor - ph::abs(gradient));
  ph::assign(ex, x.tensor, step);
  CHECK(error_of(ex, x.tensor, expected) < 1e-7);
  CHECK((ph::explain(step).kernels == 1 && ph::explain(step).scratch_bytes == 0));
}

TEST_CASE_FIXTURE(products, "the terms of a sum of adjoints wait in the destination, if nothing reads that") {
  const auto term = [&](index_t hop) {
    const ph::framing framing{ph::fixed<16>, {.hop = hop, .convention = ph::convention::torch}};
    const ph::shape spectra{2, framing.frames(100), 9};
    return ph::stft_adjoint(make_sample<ph::complex<double>>(ex, random, spectra).tensor, framing, 100);
  };
  const auto a = term(3), b = term(4), c = term(5);
  const auto values = [&](const auto& e) { return exact(ph::to_vector(ex, e)); };
  const auto plus = [](const reference::row& x, const reference::row& y) { return zip(x, y, std::plus{}); };

  CHECK(error_of(ex, a + b + c, plus(plus(values(a), values(b)), values(c))) < tolerance<double>);
  CHECK((ph::explain(a + b + c).kernels == 3 && ph::explain(a + b + c).scratch_bytes == 0));
  CHECK(error_of(ex, a + a, plus(values(a), values(a))) == 0);
  CHECK(ph::explain(a + a).kernels == 1);

  const ph::tensor<double, 2> total = ph::evaluate(ex, c);
  ph::assign(ex, total, a + (total + b));
  CHECK(error_of(ex, total, plus(values(a), plus(values(c), values(b)))) < tolerance<double>);
}

TEST_CASE_FIXTURE(products, "fold_margins adds to the middle what the margins copied") {
  using enum ph::pad_mode;
  for (const auto mode : {constant, reflect, symmetric, edge, wrap})
    for (const index_t length : {1, 2, 20})
      check<double>(
          ph::shape{2, length}, [&](const auto& x) { return ph::pad(x, 5, 5, mode); },
          [&](const auto& g) {
            return ph::slice(g, 5, -5) + ph::fold_margins(ph::slice(g, 0, 5), ph::slice(g, -5, ph::end), length, mode);
          });
}

TEST_CASE_FIXTURE(products, "the adjoints of padding have gradients of their own") {
  const auto check_vjp = [&]<class T, int Rank>(T /*element*/, const ph::shape<Rank>& shape, const auto& formula) {
    check<T>(shape, formula,
             [&](const auto& g) { return std::get<0>(ph::vjp(formula, g, ph::tensor<T, Rank>{ex, shape})); });
  };
  for (const auto mode : {ph::pad_mode::constant, ph::pad_mode::reflect}) {
    const ph::framing framing{15, {.hop = 4, .pad_mode = mode}};
    const auto map = ph::pad(ph::iota(20), 5, 5, mode).op.map;
    check_vjp(ph::complex<double>{}, ph::shape{2, framing.frames(50), 8},
              [&](const auto& G) { return ph::stft_adjoint(G, framing, 50); });
    check_vjp(0.0, ph::shape{2, 30}, [&](const auto& g) {
      return ph::detail::pad_adjoint(map, g) + ph::fold_margins(ph::slice(g, 0, 5), ph::slice(g, 9, 14), 20, mode);
    });
  }
}

TEST_CASE_FIXTURE(products, "each is one kernel with no scratch, unless the margins wrap") {
  const ph::tensor<ph::complex<double>, 3> G{ex, {2, 101, 9}};
  const ph::framing zeros{ph::fixed<16>, {.hop = 4}},
      mirrored{ph::fixed<16>, {.hop = 4, .convention = ph::convention::torch}};
  CHECK(ph::explain(ph::istft_adjoint(ph::tensor<double, 2>{ex, {2, 400}}, mirrored, 101)).kernels == 1);
  using enum ph::pad_mode;
  for (const auto mode : {constant, reflect, symmetric, edge, wrap}) {
    const ph::framing framing{ph::fixed<16>, {.hop = 4, .pad_mode = mode}};
    const ph::schedule schedule = ph::explain(ph::stft_adjoint(G, framing, 400));
    CHECK(schedule.kernels == (mode == wrap ? 2 : 1));
    CHECK((schedule.scratch_bytes == 0) == (mode != wrap));
  }
  CHECK_REFUSED(ph::shape_error, "(2, 101, 9) does not end in (76, 9)", ph::stft_adjoint(G, zeros, 300));
}

}  // namespace adjoints_tests
