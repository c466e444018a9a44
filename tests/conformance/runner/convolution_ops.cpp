// Each op of group `convolution` as public calls. Built like core_ops.cpp.
#include "tensors.hpp"

namespace conformance {
namespace {

array circular_conv2(const test_case& c) {
  array x = c.input("x"), kernel = c.input("kernel");
  const extents batch = match_batches(x, 2, kernel, 2);
  const auto spectrum = [](const array& of) {
    return ph::evaluate(ex, ph::fft2(ph::fftshift<1, 2>(batched<complex, 2>(of))));
  };
  const auto product = ph::evaluate(ex, spectrum(kernel) * spectrum(x));
  return unbatched(ph::ifftshift<1, 2>(ph::real(ph::ifft2(product))), batch);
}

// One axis at a time, as ranks are static.
template <class T>
array shifted(const test_case& c) {
  array x = c.input("x");
  for (const index_t axis : c.integers("axes")) {
    const auto lines = uploaded<T>(x, split_at(x, axis));
    x = downloaded(c.is("op", "fftshift") ? ph::fftshift<1>(lines) : ph::ifftshift<1>(lines), x.shape);
  }
  return x;
}

template <class Real>
array transform_nd(const test_case& c) {
  const array x = c.input("x");
  const extents n = c.integers("sizes");
  if (c.text("axes") != (c.is("op", "fftn") ? "-3,-2,-1" : "-2,-1"))
    throw std::runtime_error{"it is only built for the last axes"};
  if (c.is("op", "rfft2")) return unbatched(ph::rfft2(batched<Real, 2>(x), {n[0], n[1]}, norm_of(c)), x, 2);
  using Z = ph::complex<Real>;
  if (c.is("op", "irfft2")) return unbatched(ph::irfft2(batched<Z, 2>(x), {n[0], n[1]}, norm_of(c)), x, 2);
  if (c.is("op", "fft2")) return unbatched(ph::fft2(batched<Z, 2>(x), {n[0], n[1]}, norm_of(c)), x, 2);
  return unbatched(ph::fftn<1, 2, 3>(batched<Z, 3>(x), {n[0], n[1], n[2]}, norm_of(c)), x, 3);
}

template <class T, int... Axes>
array convolved(const test_case& c) {
  constexpr int inner = sizeof...(Axes);
  using enum ph::convolve_mode;
  const auto mode = c.choice<ph::convolve_mode>("mode", {{"full", full}, {"same", same}, {"valid", valid}});
  array x = c.input("x"), taps = c.input("kernel");
  const extents batch = match_batches(x, inner, taps, inner);
  const auto signal = batched<T, inner>(x), kernel = batched<T, inner>(taps);
  if (c.is("op", "correlate")) return unbatched(ph::correlate<Axes...>(signal, kernel, mode), batch);
  return unbatched(ph::convolve<Axes...>(signal, kernel, mode), batch);
}

template <class Real>
array welch(const test_case& c) {
  const array x = c.input("x");
  const ph::welch_options options = welch_of(c);
  const auto signal = batched<Real, 1>(x);
  return with_length<256, ph::runtime_length>(c, [&](auto n_fft) {
    if (c.is("average", "median")) return unbatched(ph::welch<ph::psd_average::median>(signal, n_fft, options), x, 1);
    return unbatched(ph::welch(signal, n_fft, options), x, 1);
  });
}

template <class Real>
results run(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "circular_conv2") return {{"", circular_conv2(c)}};
  if constexpr (std::is_same_v<Real, float>) {
    const array x = c.input("x");
    if (op == "fftshift" || op == "ifftshift")
      return {{"", x.is_complex ? shifted<ph::complex<Real>>(c) : shifted<Real>(c)}};
    if (op == "fft2" || op == "rfft2" || op == "irfft2" || op == "fftn") return {{"", transform_nd<Real>(c)}};
    if (op == "hilbert") return {{"", unbatched(ph::hilbert(batched<Real, 1>(x), c.integer("n")), x, 1)}};
    if (op == "resample") return {{"", unbatched(ph::resample(batched<Real, 1>(x), c.integer("n")), x, 1)}};
    if (op == "welch") return {{"", welch<Real>(c)}};
    const std::size_t axes = op == "correlate" ? x.shape.size() : c.integers("axes").size();
    if (axes == 1) return {{"", x.is_complex ? convolved<ph::complex<Real>, -1>(c) : convolved<Real, -1>(c)}};
    if (axes == 2 && !x.is_complex) return {{"", convolved<Real, -2, -1>(c)}};
  }
  return {};
}

}  // namespace

template <>
results run_convolution_op<real>(const test_case& c) {
  return run<real>(c);
}

}  // namespace conformance
