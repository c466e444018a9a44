// Random chains of nodes against the naive evaluator. A compile-time seed picks the nodes, and run-time seeds pick the
// shapes, parameters and values. The host never fuses and the other executors do, so this holds the two to one answer.
#include "support/testing.hpp"

namespace compositions_tests {

#ifndef FIRST_SEED
#define FIRST_SEED 0
#define SEEDS 6
#endif

namespace {

using naive::array;
using naive::number;
using naive::row;

constexpr unsigned mixed(unsigned x) {
  x = ((x + 0x9E3779B9) ^ x >> 16) * 0x7FEB352D;
  x = (x ^ x >> 15) * 0x846CA68B;
  return x ^ x >> 16;
}

struct leak {
  template <class V>
  PHASOR_HOST_DEVICE V operator()(ph::complex<double>& level, V x) const {
    level = level * 0.5 + x;
    if constexpr (std::is_same_v<V, double>) return level.re;
    else return level;
  }
};

row leaked(row line) {
  for (std::size_t i = 1; i < line.size(); ++i) line[i] += 0.5L * line[i - 1];
  return line;
}

constexpr unsigned kinds_of_step = 30,
                   steps_in_chain = 5;  // beside its transforms; six seeds in a row draw every kind

enum class destination_is : unsigned char { apart, over_the_input, tied_to_the_input };

// Each step returns a longer expression of rank 3, and does the same to `expected`.
struct chain {
  const test_executor& ex;
  dice random;
  destination_is placed;
  ph::tensor<double, 1> memory{ex, {1 << 15}};  // starts with the input
  array expected{};

  auto start(bool with_nan) {
    const index_t items = random.between(1, 3), frames = random.between(1, 5), samples = random.between(10, 20);
    std::vector<double> values = random.noise<double>(items * frames * samples, 0.5, 1.5);
    if (with_nan) values[random.between(0, items * frames * samples - 1)] = NAN;
    expected = {{items, frames, samples}, exact(values)};
    ph::assign(ex, memory, 0.0);
    ph::assign(ex, ph::slice(memory, 0, items * frames * samples), ph::view(values));
    return strided_view(memory.data(), {items, frames, samples}, {});
  }

  // `Drawn` counts the steps of all chains so far. Every third is a transform, so that the others have one to fuse
  // with.
  template <unsigned Drawn, int Left, class E>
  void extend(const E& e) {
    constexpr unsigned choice = mixed(Drawn);
    constexpr unsigned kind = (Drawn * 11 + mixed(Drawn / kinds_of_step)) % kinds_of_step;
    constexpr int axis = choice % 2 == 0 ? -1 : choice / 2 % 2 == 0 ? -2 : -3;
    if constexpr (Left == 0) check(e);
    else if constexpr (Left % 3 == 0) extend<Drawn, Left - 1>(transform<(choice / 4 % 5 != 0)>(e));
    else extend<Drawn + 1, Left - 1>(step<kind, axis>(e));
  }

  template <class E, class V = typename E::value_type>
  void check(const E& e) {
    CAPTURE(e.shape());
    REQUIRE(extents_of(e.shape()) == expected.shape);
    const ph::tensor<V, 3> apart{ex, e.shape()};
    const bool aliases = placed == destination_is::over_the_input;
    REQUIRE((!aliases || 2 * e.size() + 2 <= memory.size()));
    V* const data = aliases ? reinterpret_cast<V*>(memory.data() + 2) : apart.data();
    const auto result = strided_view(data, {e.extent(0), e.extent(1), e.extent(2)}, {});
    if (placed == destination_is::tied_to_the_input) ph::assign(ex, ph::tie(memory, result), ph::tie(-memory, e));
    else ph::assign(ex, result, e);

    row actual = exact(ph::to_vector(ex, result));
    const auto is_nan = [](number x) { return std::isnan(x.real()) || std::isnan(x.imag()); };
    index_t misplaced_nans = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      misplaced_nans += is_nan(actual[i]) != is_nan(expected.values[i]);
      if (is_nan(expected.values[i])) actual[i] = expected.values[i] = 0;
    }
    CHECK(misplaced_nans == 0);
    // A result can be zero by cancellation, so a 1, the size of the inputs, joins the norm that errors are held
    // against.
    actual.emplace_back(1);
    expected.values.emplace_back(1);
    CHECK(reference::relative_error(actual, expected.values) < 1e-12);
  }

  sample<double, 3> draw(const naive::indices& extents) {
    return make_sample<double>(ex, random, ph::shape{extents[0], extents[1], extents[2]}, 0.5, 1.5);
  }

  template <bool Fixed, class E>
  auto transform(const E& e) {
    const std::conditional_t<Fixed, ph::fixed_length<16>, index_t> n{ph::fixed<16>};
    constexpr bool real = std::is_same_v<typename E::value_type, double>;
    expected = real ? naive::rfft(expected, 16) : naive::irfft(expected, 16);
    if constexpr (real) return ph::rfft(e, n);
    else return ph::irfft(e, n);
  }

  template <unsigned Kind, int Axis, class E>
  auto step(const E& e) {
    const index_t extent = e.extent(Axis), a = random.between(0, extent - 1), b = random.between(1, 4);
    naive::indices other = expected.shape;
    if constexpr (Kind == 0) {
      other.end()[Axis] = random.coin() ? 1 : extent == 1 ? 20 : extent;
      const auto gain = draw(other);
      expected = expected * gain.array();
      return e * gain.tensor;
    } else if constexpr (Kind == 1) {
      expected = expected * abs(expected);
      return e * abs(e);
    } else if constexpr (Kind == 2) {
      expected = expected + naive::roll(expected, Axis, a);
      return ph::let(e, [&](const auto& x) { return x + ph::roll<Axis>(x, a); });
    } else if constexpr (Kind == 3) {
      expected = naive::slice(expected, Axis, a, (extent - a + b - 1) / b, b);
      return ph::slice<Axis>(e, a, ph::end, b);
    } else if constexpr (Kind == 4) {
      expected = naive::slice(expected, Axis, extent - 1, extent, -1);
      return ph::flip<Axis>(e);
    } else if constexpr (Kind == 5) {
      expected = naive::along(expected, Axis, a + extent + b,
                              [&](const row& r) { return reference::pad(r, a, b, "reflect"); });
      return ph::pad<Axis>(e, a, b, ph::pad_mode::reflect);
    } else if constexpr (Kind == 6) {
      other.end()[Axis] = b;
      const auto more = draw(other);
      expected = naive::concat(expected, more.array(), Axis);
      return ph::concat<Axis>(e, more.tensor);
    } else if constexpr (Kind == 7) {
      expected = naive::swap(expected, -2, Axis == -1 ? -1 : -3);
      if constexpr (Axis == -1) return ph::permute<0, 2, 1>(e);
      else return ph::permute<1, 0, 2>(e);
    } else if constexpr (Kind == 8) {
      expected.shape = {other[2], other[0], other[1]};
      return ph::reshape(e, {other[2], -1, other[1]});
    } else if constexpr (Kind == 9) {
      expected = expected + naive::reduce(expected, {Axis}, naive::mean);
      return e + ph::mean<Axis>(e, ph::keepdims);
    } else if constexpr (Kind == 10) {
      expected = naive::reduce(abs(expected), {Axis}, naive::max);
      return ph::max<Axis>(abs(e), ph::keepdims);
    } else if constexpr (Kind == 11) {
      expected = naive::reduce(expected, {-3}, naive::sum);
      return ph::unsqueeze<0>(ph::sum<0>(e));
    } else if constexpr (Kind == 12) {
      expected = naive::cumsum(expected, Axis);
      return ph::cumsum<Axis>(e);
    } else if constexpr (Kind == 13) {
      expected = expected * naive::softmax(naive::map(abs(expected), [](number x) { return tanh(x); }), Axis);
      return ph::let(e, [](const auto& x) { return x * ph::softmax<Axis>(tanh(abs(x))); });
    } else if constexpr (Kind == 14) {
      expected = naive::filter(expected, Axis, b / 2, (b - 1) / 2, "symmetric", naive::mean);
      return ph::smooth<Axis>(e, ph::rectangular(b));
    } else if constexpr (Kind == 15) {
      expected = naive::filter(abs(expected), Axis, b, b, "constant", naive::median);
      return ph::median_filter<Axis>(abs(e), 2 * b + 1, ph::pad_mode::constant);
    } else if constexpr (Kind == 16) {
      expected = naive::along(expected, Axis, extent, leaked);
      return ph::recur<Axis>(leak{}, ph::complex<double>{}, e).values;
    } else if constexpr (Kind == 17 || Kind == 18) {
      expected = naive::fft(expected, Kind == 17 ? -2 : Axis, 6);
      return ph::fft<(Kind == 17 ? -2 : Axis)>(e, ph::fixed<6>);
    } else if constexpr (Kind == 19) {
      const index_t count = random.between(1, other[2]);
      expected = naive::dct(expected, count);
      return ph::dct(e, count);
    } else if constexpr (Kind == 20) {
      expected = naive::clip_below_peak(abs(expected), {Axis}, 0.5L);
      return ph::clip_below_peak<Axis>(abs(e), 0.5);
    } else if constexpr (Kind == 21) {
      expected = naive::generate(other, [&](const auto& at) { return at[1] < at[0] + b ? expected.at(at) : 0; });
      return ph::fill_padding(ph::ragged{e, ph::iota(other[0]) + b});
    } else if constexpr (Kind == 22) {
      other.end()[Axis] = 1;
      other.insert(other.begin(), 13);
      const auto costly = make_sample<double>(ex, random, ph::shape{other[0], other[1], other[2], other[3]});
      expected =
          expected * array{{other[1], other[2], other[3]}, naive::reduce(costly.array(), {-4}, naive::median).values};
      return e * ph::median<0>(costly.tensor);
    } else if constexpr (Kind == 23) {
      return ph::slice<Axis>(ph::pad<Axis>(e, b, 0, ph::pad_mode::constant, NAN), b, ph::end);
    } else if constexpr (Kind == 24) {
      expected = naive::along(expected, Axis, extent + b, [&](const row& line) {
        row picked;
        for (index_t i = 0; i < extent + b; ++i) picked.push_back(line[(3 * i + a) % extent]);
        return picked;
      });
      return ph::take<Axis>(e, (3 * ph::iota(extent + b) + a) % extent);
    } else if constexpr (Kind == 25) {
      expected = naive::along(expected, Axis, b, [&](const row& line) {
        row halfway;
        for (index_t i = 0; i < b; ++i)
          halfway.push_back((line[std::min(i, extent - 1)] + line[std::min(i + 1, extent - 1)]) / 2.0L);
        return halfway;
      });
      return ph::interpolate<Axis>(e, ph::iota(b) + 0.5);
    } else if constexpr (Kind == 26) {
      const index_t width = random.coin() ? b : 40;
      expected = naive::filter(abs(expected), Axis, width / 2, (width - 1) / 2, "symmetric", naive::max);
      return ph::maximum_filter<Axis>(abs(e), width);
    } else if constexpr (Kind == 27) {
      expected = naive::along(expected, Axis, extent, leaked);
      return ph::iir_filter{{1.0}, {1.0, -0.5}}.along<Axis>(e);
    } else if constexpr (Kind == 28) {
      expected = naive::along(expected, Axis, 2 * extent, [&](row line) {
        row doubled;
        line.emplace_back(0);
        for (index_t i = 0; i < extent; ++i)  // as in SciPy, a zero leads the taps, and passes a NaN on
          doubled.insert(doubled.end(), {line[i] + 0.0L * line[i + 1], (line[i] + line[i + 1]) / 2.0L});
        return doubled;
      });
      return ph::resampler{1, 2, ph::window{std::vector{0.25, 0.5, 0.25}}}.along<Axis>(e);
    } else {
      expected = {{other[0], 1, (other[1] - 1) * b + other[2]},
                  each_row(reference::split(expected.values, other[1] * other[2]), [&](const row& item) {
                    return reference::overlap_add(reference::split(item, other[2]), b);
                  })};
      return ph::unsqueeze<1>(ph::overlap_add(e, b));
    }
  }
};

template <unsigned Seed>
void check_chain(const test_executor& ex) {
  CAPTURE(Seed);
  for (unsigned trial = 0; trial < 9; ++trial) {
    CAPTURE(trial);
    chain c{ex, dice{trial}, static_cast<destination_is>(trial % 3)};
    c.extend<Seed * steps_in_chain, 7>(c.start(trial >= 6));
  }
}

}  // namespace

TEST_CASE("random chains of nodes") {
  const test_executor ex;
  [&]<unsigned... I>(std::integer_sequence<unsigned, I...>) {
    (check_chain<FIRST_SEED + I>(ex), ...);
  }(std::make_integer_sequence<unsigned, SEEDS>{});
}

}  // namespace compositions_tests
