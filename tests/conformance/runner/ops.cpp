// Each op as public calls. Built for each executor and each precision, which is CONFORMANCE_REAL.
#include <functional>
#include <numeric>

#include "keys.hpp"
#include "support/executor.hpp"

namespace conformance {
namespace {

using ph::index_t;
using real = CONFORMANCE_REAL;
using complex = ph::complex<real>;
using extents = std::vector<index_t>;

const test_executor ex{};

index_t product(extents::const_iterator begin, extents::const_iterator end) {
  return std::accumulate(begin, end, index_t{1}, std::multiplies{});
}

template <class T, int Rank>
ph::tensor<T, Rank> uploaded(const array& from, const ph::shape<Rank>& shape) {
  std::vector<T> values;
  for (const auto& value : from.values) {
    if constexpr (std::is_same_v<T, real>) values.push_back(static_cast<real>(value.re));
    else values.push_back(complex{value});
  }
  return ph::evaluate(ex, ph::view(values, shape));
}

// Ranks are static, so all batch axes become one: [batch, samples] and [batch, frames, bins].
ph::tensor<real, 2> signals(const array& from) {
  return uploaded<real>(from, ph::shape{product(from.shape.begin(), from.shape.end() - 1), from.shape.back()});
}

template <class T>
ph::tensor<T, 3> framed(const array& from) {
  extents shape = from.shape;
  shape.insert(shape.begin(), 1);
  return uploaded<T>(from, ph::shape{product(shape.begin(), shape.end() - 2), shape.end()[-2], shape.back()});
}

template <class E>
array downloaded(const E& e, const extents& shape) {
  array result{shape, {}, std::is_same_v<typename E::value_type, complex>, std::is_same_v<real, double>};
  for (const auto& value : ph::to_vector(ex, e)) result.values.emplace_back(value);
  return result;
}

// With the batch axes of `input`, which has `inner` others.
template <class E>
array unbatched(const E& e, const array& input, int inner) {
  extents shape{input.shape.begin(), input.shape.end() - inner};
  for (int axis = 1; axis < E::rank; ++axis) shape.push_back(e.extent(axis));
  return downloaded(e, shape);
}

array transform(const test_case& c) {
  const array x = c.input("x");
  const index_t axis = (c.integer("axis") + std::ssize(x.shape)) % std::ssize(x.shape), n = c.integer("n");
  const ph::shape around{product(x.shape.begin(), x.shape.begin() + axis), x.shape[axis],
                         product(x.shape.begin() + axis + 1, x.shape.end())};
  using enum ph::fft_norm;
  const auto norm = c.choice<ph::fft_norm>("norm", {{"backward", backward}, {"ortho", ortho}, {"forward", forward}});
  const auto result = [&](const auto& e) {
    extents shape = x.shape;
    shape[axis] = e.extent(1);
    return downloaded(e, shape);
  };
  if (c.is("op", "rfft")) return result(ph::rfft<1>(uploaded<real>(x, around), n, norm));
  const auto z = uploaded<complex>(x, around);
  if (c.is("op", "irfft")) return result(ph::irfft<1>(z, n, norm));
  return c.is("op", "fft") ? result(ph::fft<1>(z, n, norm)) : result(ph::ifft<1>(z, n, norm));
}

array frame(const test_case& c) {
  const array x = c.input("x");
  const index_t length = c.integer("win_length");
  const index_t padding = c.is("pad_end", "true") ? length - 1 : 0;
  return unbatched(ph::frame(ph::pad(signals(x), 0, padding), length, c.integer("hop")), x, 1);
}

array window(const test_case& c) {
  const ph::framing framing{c.integer("win_length"), framing_of(c)};
  const ph::tensor<real, 1> samples{ex, framing.window().shape()};
  ph::assign(ex, samples, framing.window());
  return downloaded(samples, {samples.size()});
}

template <class Length>
array framed_op(const test_case& c, Length n_fft) {
  if (c.is("op", "synthesis")) {
    const array magnitude = c.input("mag");
    const auto spectrum = framed<real>(magnitude) * ph::exp(ph::j * framed<real>(c.input("phase")));
    return unbatched(ph::overlap_add(window_of(c) * ph::irfft(spectrum, n_fft), c.integer("hop")), magnitude, 2);
  }
  const ph::framing framing{n_fft, framing_of(c)};
  const auto length = c.has("length") ? std::optional{c.integer("length")} : std::nullopt;
  if (c.is("op", "istft")) {
    const array spectrum = c.input("spectrum");
    return unbatched(ph::istft(framed<complex>(spectrum), framing, length), spectrum, 2);
  }
  const array x = c.input("x");
  const auto spectrum = ph::stft(signals(x), framing);
  if (c.is("op", "stft")) return unbatched(spectrum, x, 1);
  return unbatched(ph::istft(spectrum * framed<complex>(c.input("mask")), framing, length), x, 1);
}

template <class Executor>
array framed_op(const test_case& c) {
  const auto with_length = [&](auto n_fft) { return framed_op(c, n_fft); };
  if constexpr (Executor::space == ph::memory_space::host) return with_length(c.integer("n_fft"));
  else
    return ph::with_fixed<256, 384, 400, 512, 960, 1024, 2048, 4096, ph::runtime_length>(c.integer("n_fft"),
                                                                                         with_length);
}

}  // namespace

template <>
std::optional<array> run<real>(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "window") return window(c);
  if (op == "fft" || op == "ifft" || op == "rfft" || op == "irfft") return transform(c);
  if (op == "frame") return frame(c);
  if (op == "synthesis" || op == "stft" || op == "istft" || op == "mask") return framed_op<test_executor>(c);
  if (op != "overlap_add") return {};
  const array frames = c.input("frames");
  return unbatched(ph::overlap_add(framed<real>(frames), c.integer("hop")), frames, 2);
}

}  // namespace conformance
