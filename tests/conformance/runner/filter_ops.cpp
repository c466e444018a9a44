// Each op of group `filters` as public calls. Built for each executor, in single precision.
#include <array>

#include "tensors.hpp"

namespace conformance {
namespace {

ph::band_options band_of(const test_case& c) {
  ph::band_options band{.sample_rate = c.number("sample_rate"), .stop = c.is("stop", "true")};
  if (c.has("low")) band.low = c.number("low");
  if (c.has("high")) band.high = c.number("high");
  return band;
}

std::vector<double> coefficients_of(const array& from) {
  std::vector<double> numbers(from.values.size());
  std::ranges::transform(from.values, numbers.begin(), [](const auto& value) { return value.re; });
  return numbers;
}

array butterworth(const test_case& c) {
  const ph::iir_filter filter = ph::butterworth(c.integer("order"), band_of(c));
  if (c.is("op", "butterworth")) return along_axis(c, [&](const auto& x) { return filter.along<1>(x); });
  ph::filtfilt_options options;
  if (c.has("padding")) options.padding = c.integer("padding");
  return along_axis(c, [&](const auto& x) { return ph::filtfilt<1>(filter, x, options); });
}

results sosfilt(const test_case& c) {
  const array x = c.input("x"), state = c.input("state");
  const std::vector<double> numbers = coefficients_of(c.input("sections"));
  std::vector<std::array<double, 6>> sections(numbers.size() / 6);
  for (std::size_t i = 0; i < numbers.size(); ++i) sections[i / 6][i % 6] = numbers[i];
  const auto [values, last] = ph::iir_filter{sections}(signals(x), framed<real>(state));
  return {{"values", downloaded(values, x.shape)}, {"state", downloaded(last, state.shape)}};
}

array partitioned_convolution(const test_case& c) {
  const auto x = signals(c.input("x"));
  const array taps = c.input("taps");
  const ph::partitioned_filter filter{ex, uploaded<real>(taps, ph::shape{taps.shape[0]}), c.integer("block")};
  ph::partitioned_stream stream{ex, filter, ph::shape{x.extent(0)}};
  const ph::tensor<real, 2> y{ex, {x.extent(0), x.extent(1) + taps.shape[0] - 1}};
  index_t written = 0;
  const auto append = [&](const auto& part) {
    ph::assign(ex, ph::slice(y, written, written + part.extent(-1)), part);
    written += part.extent(-1);
  };
  for (index_t start = 0, chunk = c.integer("chunk"); start < x.extent(1); start += chunk)
    append(stream.push(ph::slice(x, start, start + chunk)));
  append(stream.flush());
  return downloaded(y, {x.extent(0), written});
}

}  // namespace

results run_filter_op(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "firwin") return {{"", downloaded(ph::cast<real>(ph::firwin(c.integer("taps"), band_of(c))))}};
  if (op == "butterworth" || op == "filtfilt") return {{"", butterworth(c)}};
  if (op == "sosfilt") return sosfilt(c);
  if (op == "lfilter") {
    const ph::iir_filter filter{coefficients_of(c.input("b")), coefficients_of(c.input("a"))};
    return {{"", downloaded(filter(signals(c.input("x"))))}};
  }
  if (op == "resample_poly") {
    const ph::resampler resampler{c.integer("from_rate"), c.integer("to_rate")};
    return {{"", along_axis(c, [&](const auto& x) { return resampler.along<1>(x); })}};
  }
  if (op == "partitioned_convolution") return {{"", partitioned_convolution(c)}};
  return {};
}

}  // namespace conformance
