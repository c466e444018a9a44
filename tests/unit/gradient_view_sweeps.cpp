// The gradients of index views, joins, gathers, reductions and ragged batches, at many sizes. They take too long to
// compile for CI, so `make test-compositions` runs them.
#include <algorithm>
#include <phasor/sorting.hpp>

#include "support/gradients.hpp"

namespace gradient_view_sweep_tests {

namespace {

using cdouble = ph::complex<double>;
using doubles = std::vector<double>;
constexpr double inf = INFINITY, nan = NAN;

struct fixture {
  test_executor ex;
  dice random{1};

  template <class T = double, class... Extents>
  auto draw(Extents... extents) {
    return make_sample<T>(ex, random, ph::shape{extents...}).tensor;
  }
  // Some are negative, and some are beyond the ends of an axis of this extent.
  template <class... Extents>
  auto places(index_t extent, Extents... extents) {
    const auto reach = static_cast<double>(extent + 2);
    return make_sample<double>(ex, random, ph::shape{extents...}, -reach, reach).tensor;
  }
  template <class... Extents>
  auto indices(index_t extent, Extents... extents) {
    return ph::evaluate(ex, ph::cast<index_t>(places(extent, extents...)));
  }

  template <class Formula, class... Inputs>
  bool agrees(const Formula& formula, const Inputs&... inputs) {
    return gradient_error(ex, random, formula, inputs...) < difference_tolerance;
  }
  // For one row, and a result that is one row.
  template <class Formula>
  doubles gradient_of(const Formula& formula, const doubles& x, const doubles& g) {
    return ph::to_vector(ex, std::get<0>(ph::vjp(formula, tensor_of<double>(ex, g), tensor_of<double>(ex, x))));
  }
};

bool are_all_nan(const doubles& values) {
  return std::ranges::all_of(values, [](double value) { return std::isnan(value); });
}

}  // namespace

TEST_CASE_FIXTURE(fixture, "the gradients of slices and rolls") {
  for (int trial = 0; trial < 300; ++trial) {
    const index_t rows = random.between(0, 5), columns = random.between(0, 9);
    const index_t start = random.between(-10, 10), stop = random.coin() ? ph::end : random.between(-10, 10);
    const auto step = random.pick<index_t>({1, 1, -1, 2, -2, 3, -7});
    INFO(rows, " by ", columns, ", ", start, ":", stop, ":", step);
    const auto x = draw(rows, columns);
    CHECK(agrees([&](const auto& a) { return ph::slice(ph::roll<0>(a, step), start, stop, step); }, x));
    CHECK(agrees([&](const auto& a) { return ph::slice<0>(ph::roll(a, start), start, stop, step); }, x));
  }
  CHECK(agrees([](const auto& a) { return ph::take<0>(ph::fftshift(ph::flip(a)), -2); }, draw<cdouble>(3, 5)));
}

TEST_CASE_FIXTURE(fixture, "the gradients of reshapes, permutations and joins") {
  CHECK(agrees([](const auto& a) { return ph::reshape(ph::permute<2, 0, 1>(a), {-1, 6}); }, draw(3, 4, 5)));
  for (const index_t first : {0, 1, 3})
    for (const index_t second : {0, 1, 2}) {
      CHECK(agrees([](const auto& a, const auto& z) { return ph::concat<-1>(a, z, a); }, draw(2, first),
                   draw<cdouble>(2, second)));
      // These joins move down to the transforms' inputs.
      CHECK(agrees([](const auto& a, const auto& b) { return ph::concat<0>(ph::rfft(a), ph::rfft(b)); },
                   draw(first, 2, 4), draw(second, 2, 4)));
    }
}

TEST_CASE_FIXTURE(fixture, "the gradients of gathers, with every broadcast") {
  for (int ones = 0; ones < 64; ++ones) {
    CAPTURE(ones);
    const auto extent = [&](int bit, index_t full) { return (ones >> bit & 1) != 0 ? 1 : full; };
    const auto x = draw<cdouble>(extent(0, 2), extent(1, 4), extent(2, 3));
    const auto at = places(4, extent(3, 2), extent(4, 70), extent(5, 3));
    CHECK(agrees([&](const auto& a) { return ph::take_along_axis<1>(a, ph::cast<int>(at)); }, x));
    CHECK(agrees([](const auto& a, const auto& b) { return ph::interpolate<1>(a, b); }, x, at));
  }
  for (const index_t count : {0, 1, 5, 3000}) {
    const auto grid = indices(7, count, 3);
    CHECK(agrees([&](const auto& table) { return ph::take(table, grid); }, draw(7)));
    CHECK(agrees([&](const auto& a) { return ph::take<1>(a, grid); }, draw(2, 7, 2)));
  }
  CHECK(agrees([](const auto& a) { return ph::take<0>(a, ph::argmax(ph::sum<1>(a))); }, draw(4, 3)));
  CHECK(agrees([&](const auto& a) { return ph::take(a, ph::iota(0)); }, draw(2, 0)));
}

TEST_CASE_FIXTURE(fixture, "interpolate has the slope that follows a whole position, and none beyond the ends") {
  const auto x = tensor_of<double>(ex, {1, 3, 7, 15});
  CHECK(gradient_of([&](const auto& at) { return ph::interpolate(x, at); }, {-0.5, 0, 1, 2.5, 3, inf},
                    {1, 1, 1, 1, 1, 1}) == doubles{0, 2, 4, 8, 0, 0});
  const auto at = tensor_of<double>(ex, {-inf, 1, 2.25, 9});
  CHECK(gradient_of([&](const auto& a) { return ph::interpolate(a, at); }, {1, 3, 7, 15}, {1, inf, 4, 8}) ==
        doubles{1, inf, 3, 9});
}

TEST_CASE_FIXTURE(fixture, "the gradients of reductions, running sums and differences") {
  for (const index_t rows : {1, 2, 5}) {
    const auto x = draw(3, rows, 4);
    CHECK(agrees([](const auto& a) { return ph::max<0, 2>(a) + ph::min(a); }, x));
    CHECK(agrees([](const auto& a) { return ph::softmax<1>(a) + ph::standardize<1, 2>(a, 0.1); }, x));
    CHECK(agrees([](const auto& a) { return ph::cumsum<1>(ph::diff(ph::unwrap(9 * a))); }, x));
    CHECK(agrees([](const auto& z) { return ph::var<0>(z, 1); }, draw<cdouble>(3, rows)));
  }
}

// The values in these two cases are PyTorch's, from amax, amin, softmax and a stable sort.
TEST_CASE_FIXTURE(fixture, "equal extremes share a gradient") {
  const auto greatest = [](const auto& a) { return ph::max(a, ph::keepdims); };
  CHECK(gradient_of(greatest, {3, 1, 3, 3}, {6}) == doubles{2, 0, 2, 2});
  CHECK(gradient_of(greatest, {-inf, -inf, -inf, -inf}, {8}) == doubles{2, 2, 2, 2});
  CHECK(gradient_of(greatest, {0.0, -0.0, -1, -1}, {4}) == doubles{2, 2, 0, 0});
  CHECK(are_all_nan(gradient_of(greatest, {2, nan, 5, 0}, {1})));
  CHECK(gradient_of([](const auto& a) { return ph::min(a, ph::keepdims); }, {0, 0, -1, -1}, {4}) ==
        doubles{0, 0, 2, 2});
  CHECK(gradient_of([](const auto& a) { return ph::softmax(a); }, {0, -inf, 0}, {1, 5, 3}) == doubles{-0.5, 0, 0.5});
}

TEST_CASE_FIXTURE(fixture, "a sort gives each gradient to the element that it put there") {
  const doubles ties{2, 1, 2, 2, 1, 3};
  CHECK(gradient_of([](const auto& a) { return ph::sort(a); }, ties, {1, 2, 3, 4, 5, 6}) == doubles{3, 1, 4, 5, 2, 6});
  CHECK(agrees([](const auto& a) { return ph::top_k<0>(a, 3).values; }, draw(7, 2)));
}

TEST_CASE_FIXTURE(fixture, "an operation with no gradient may be a constant") {
  const auto x = tensor_of<double>(ex, {1, 2, 3});
  const auto totals = [](const auto& a) {
    return ph::recur<-1>([](double& total, double value) { return total += value; }, 0.0, a).values;
  };
  const auto product = [](const auto& a) { return ph::reduce(std::multiplies<double>{}, 1, a); };
  const auto formula = [&](const auto& a) { return a * (ph::stop_gradient(totals(a) + product(a)) + totals(x)); };
  CHECK(gradient_of(formula, {2, 3, 4}, {1, 1, 1}) == doubles{27, 32, 39});
}

namespace {

// Items of these lengths, with NaN as padding, against each alone. The formula's result is ragged or one row an item.
template <class Formula>
void check_items(fixture& f, const std::vector<index_t>& lengths, index_t longest, const Formula& formula) {
  const auto counts = tensor_of<index_t>(f.ex, lengths);
  const auto x = ph::evaluate(f.ex, ph::fill_padding(ph::ragged{f.draw(counts.size(), longest), counts}, nan));
  const auto of_batch = [&](const auto& a) { return formula(ph::ragged{a, counts}); };
  const auto values_of = [](const auto& result) {
    if constexpr (requires { result.values; }) return result.values;
    else return result;
  };
  const auto result = of_batch(x);
  auto g = make_sample<double>(f.ex, f.random, values_of(result).shape()).tensor;
  if constexpr (requires { result.lengths; })
    g = ph::evaluate(f.ex, ph::fill_padding(ph::ragged{g, result.lengths}, nan));

  const auto all =
      ph::evaluate(f.ex, std::get<0>(ph::vjp([&](const auto& a) { return values_of(of_batch(a)); }, g, x)));
  for (index_t item = 0; item < counts.size(); ++item) {
    const index_t length = lengths[item];
    CAPTURE(length);
    const auto row = [&](const auto& batch, index_t start, index_t stop) {
      return ph::evaluate(f.ex, ph::slice(ph::slice<0>(batch, item, item + 1), start, stop));
    };
    CHECK(ph::to_vector(f.ex, row(all, length, longest)) == doubles(longest - length));
    if (length == 0) continue;
    const auto alone = row(x, 0, length);
    const auto [expected] = ph::vjp(formula, row(g, 0, formula(alone).extent(-1)), alone);
    CHECK(error_of(f.ex, row(all, 0, length) + 1, exact(ph::to_vector(f.ex, expected + 1))) < 1e-13);
  }
}

}  // namespace

TEST_CASE_FIXTURE(fixture, "an item of a ragged batch has the gradient that it would have alone") {
  const std::vector<index_t> lengths{40, 0, 1, 2, 17, 33};
  check_items(*this, lengths, 40, [](const auto& a) {
    return ph::sum<-1>(a, ph::keepdims) + ph::var<-1>(a, ph::keepdims) + ph::max<-1>(a, ph::keepdims);
  });
  check_items(*this, lengths, 40, [](const auto& a) { return ph::standardize<-1>(a, 0.01); });
  for (const auto mode : {ph::pad_mode::constant, ph::pad_mode::reflect, ph::pad_mode::edge, ph::pad_mode::wrap})
    for (const index_t before : {-3, 0, 5})
      check_items(*this, lengths, 40,
                  [&](const auto& a) { return ph::pad_to(a, 44, {.before = before, .after = 7, .mode = mode}); });
}

TEST_CASE_FIXTURE(fixture, "the gradients of transforms over several axes") {
  CHECK(agrees([](const auto& a) { return ph::fftshift<0>(ph::rfft2(a, {5, 6})); }, draw(4, 7)));
  CHECK(agrees([](const auto& z) { return ph::irfftn<2, 0>(z, ph::fixed<4, 6>); }, draw<cdouble>(4, 2, 4)));
}

TEST_CASE_FIXTURE(fixture, "the gradients of gathers within a frame") {
  for (const index_t signals : {1, 3})
    for (const index_t rows : {1, 3}) {
      const auto warp = [](const auto& a, const auto& at) { return ph::interpolate(ph::rfft(a), at); };
      CHECK(agrees(warp, draw(signals, 8), places(5, rows, 9)));
    }
  const auto bands = indices(5, 2, 3);
  const auto frames = indices(3, 5);
  CHECK(agrees([&](const auto& a) { return ph::take(ph::rfft(a), bands); }, draw(3, 8)));
  CHECK(agrees([&](const auto& a) { return ph::take<0>(ph::rfft(a), frames); }, draw(3, 8)));
  const auto peak = [](const auto& a) {
    return ph::take_along_axis(ph::rfft(a), ph::argmax<-1>(ph::abs2(ph::rfft(a)), ph::keepdims));
  };
  CHECK(agrees(peak, draw(3, 8)));
}

TEST_CASE_FIXTURE(fixture, "the gradients of joins and reductions of channels") {
  CHECK(agrees([](const auto& a) { return ph::stack<0>(ph::real(ph::rfft(a)), ph::imag(ph::rfft(a))); }, draw(3, 4)));
  for (const index_t rows : {1, 2, 5}) {
    const auto x = draw(3, rows, 4);
    // Kernels loop over these channels.
    CHECK(agrees([](const auto& a) { return ph::var<0>(ph::rfft(a, ph::fixed<4>)); }, x));
    CHECK(agrees([](const auto& a) { return ph::max<0>(ph::abs2(ph::rfft(a, ph::fixed<4>))); }, x));
  }
}

TEST_CASE_FIXTURE(fixture, "the gradient of a ragged round trip is that of each item alone") {
  const auto gain = draw<cdouble>(5);
  for (const auto convention : {ph::convention::tensorflow, ph::convention::torch}) {
    const ph::framing by{8, {.hop = 2, .convention = convention}};
    check_items(*this, {40, 0, 9, 17, 33}, 40, [&](const auto& a) {
      const auto spectrum = ph::stft(a, by);
      if constexpr (requires { spectrum.values; })
        return ph::istft(ph::ragged{spectrum.values * gain, spectrum.lengths}, by);
      else return ph::istft(spectrum * gain, by);
    });
  }
}

}  // namespace gradient_view_sweep_tests
