// Each item of a ragged batch against the reference for that item alone. All padding is NaN.
#include "support/stft_checks.hpp"

namespace ragged_tests {
namespace {

using reference::row;

// Items of these sizes, each followed by `padding` up to its share of the whole.
row batch_of(const reference::rows& items, index_t size, reference::number padding = 0) {
  return each_row(
      items, [&](row item) { return item.resize(static_cast<std::size_t>(size / std::ssize(items)), padding), item; });
}

template <class T, int Rank>
ph::tensor<T, Rank> with_nan_padding(const test_executor& ex, const reference::rows& items,
                                     const ph::shape<Rank>& shape) {
  std::vector<T> values;
  for (const auto& value : batch_of(items, shape.size(), NAN)) {
    if constexpr (std::is_same_v<T, float>) values.push_back(static_cast<float>(value.real()));
    else values.emplace_back(static_cast<float>(value.real()), static_cast<float>(value.imag()));
  }
  return ph::evaluate(ex, ph::view(values, shape));
}

template <class Length>
void check_round_trip(const test_executor& ex, Length n_fft, unsigned seed) {
  CAPTURE(seed);
  dice random{seed};
  const stft_problem problem = random_problem(random, n_fft);
  const ph::framing framing{n_fft, problem.options};
  const std::vector<index_t> lengths{random.between(n_fft, problem.samples), problem.samples, n_fft};

  reference::rows signals, spectra, restored;
  std::vector<index_t> counts, kept;
  for (const index_t length : lengths) {
    signals.push_back(exact(random.noise<float>(length)));
    const reference::rows frames = reference::stft(signals.back(), problem.reference);
    spectra.push_back(reference::join(frames));
    counts.push_back(std::ssize(frames));
    kept.push_back(std::min(length, framing.samples(counts.back())) - random.between(0, 3));
    restored.push_back(reference::istft(frames, problem.reference, kept.back()));
  }

  const auto x = with_nan_padding<float>(ex, signals, ph::shape{3, problem.samples});
  const auto [spectrum, frames] = ph::stft(ph::ragged{x, tensor_of<index_t>(ex, lengths)}, framing);
  CHECK(ph::to_vector(ex, frames) == counts);
  CHECK(error_of(ex, spectrum, batch_of(spectra, spectrum.size())) < 1e-6);

  const ph::ragged stored{with_nan_padding<cfloat>(ex, spectra, spectrum.shape()), tensor_of<index_t>(ex, counts)};
  const auto y = ph::istft(stored, framing, tensor_of<index_t>(ex, kept), problem.samples).values;
  CHECK(error_of(ex, y, batch_of(restored, y.size())) < 2e-6);

  std::vector<index_t> natural;
  natural.reserve(counts.size());
  for (const index_t count : counts) natural.push_back(framing.samples(count));
  CHECK(ph::to_vector(ex, ph::istft(stored, framing).lengths) == natural);
}

}  // namespace

TEST_CASE("a ragged STFT and its inverse give each item what it gets alone, in every convention") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 40; ++seed) check_round_trip(ex, ph::fixed<32>, seed);
}

TEST_CASE("lengths that are too short or too long read nothing outside their items") {
  const test_executor ex;
  const ph::framing framing{ph::fixed<32>, {.hop = 8, .convention = ph::convention::tensorflow}};
  const auto x = ramp(ex, ph::shape{4, 48});
  const auto [spectrum, frames] = ph::stft(ph::ragged{x, tensor_of<index_t>(ex, {-5, 31, 32, 1 << 30})}, framing);
  CHECK(ph::to_vector(ex, frames) == std::vector<index_t>{0, 0, 1, 3});
  const std::vector<cfloat> bins = ph::to_vector(ex, spectrum);
  for (int frame = 0; frame < 12; ++frame) CHECK((bins[frame * 17].re > 0) == (frame == 6 || frame >= 9));

  CHECK_REFUSED(ph::shape_error, "lengths of shape (3) do not fit the first axes of the shape (4, 48)",
                ph::stft(ph::ragged{x, tensor_of<index_t>(ex, {1, 2, 3})}, framing));
}

TEST_CASE("ragged reductions, floors and slopes leave the padding out") {
  const test_executor ex;
  dice random{1};
  const ph::shape shape{3, 40, 5};
  const std::vector<int> lengths{7, 40, 2};
  reference::rows items;
  items.reserve(lengths.size());
  for (const int length : lengths) items.push_back(exact(random.noise<float>(5 * length, -2, -1)));
  const ph::ragged x{with_nan_padding<float>(ex, items, shape), tensor_of<int>(ex, lengths)};

  // f of each item as [frames, 5], padded with zeros to its share of e.
  const auto error_from = [&](const auto& e, const std::function<naive::array(const naive::array&)>& f) {
    reference::rows results;
    for (const row& item : items) results.push_back(f({{std::ssize(item) / 5, 5}, item}).values);
    return error_of(ex, e, batch_of(results, e.size()));
  };
  CHECK(error_from(ph::mean<1>(x), [](const auto& item) { return naive::reduce(item, {-2}, naive::mean); }) < 1e-6);
  CHECK(error_from(ph::argmax<1, 2>(x),
                   [](const auto& item) { return naive::reduce(item, {-2, -1}, naive::argmax); }) == 0);
  CHECK(error_from(ph::standardize<1>(x, 1e-3).values,
                   [](const auto& item) { return naive::standardize(item, {-2}, 1e-3L); }) < 2e-6);
  CHECK(error_of(ex, ph::mean(x), row{naive::mean(reference::join(items))}) < 1e-6);

  CHECK(error_from(ph::clip_below_peak(x, 0.25).values,
                   [](const auto& item) { return naive::clip_below_peak(item, {-2, -1}, 0.25L); }) < 1e-6);
  CHECK(error_from(ph::deltas(x).values, [](const naive::array& item) {
          return naive::filter(item, -2, 2, 2, "edge", [](const row& near) {
            return (near[3] - near[1] + 2.0L * (near[4] - near[0])) / 10.0L;
          });
        }) < 1e-6);
}

}  // namespace ragged_tests
