// The error of phasor's float transforms, and on a GPU of cuFFT's, against sums in long double.
#include <complex>
#include <cstdio>
#include <numbers>

#include "harness/executor.hpp"
#include "harness/measure.hpp"

namespace bench {
namespace {

constexpr int rows = 32;

using exact = std::vector<long double>;

// Without scaling. Bins are pairs of numbers.
exact by_definition(direction way, const std::vector<float>& in, int n) {
  const int bins = n / 2 + 1;
  std::vector<std::complex<long double>> roots(n);
  for (int i = 0; i < n; ++i) roots[i] = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * i / n);
  exact out(rows * (way == direction::forward ? 2 * bins : n));
  for (int row = 0; row < rows; ++row)
    for (int k = 0; k < bins; ++k)
      for (int t = 0, turn = 0; t < n; ++t, turn += k - (turn + k < n ? 0 : n)) {
        const int sample = row * n + t, bin = 2 * (row * bins + k);
        const long double re = roots[turn].real(), im = roots[turn].imag();
        if (way == direction::inverse) {
          out[sample] += (in[bin] * re + in[bin + 1] * im) * (k == 0 || k == n / 2 ? 1 : 2);
        } else {
          out[bin] += in[sample] * re;
          out[bin + 1] += in[sample] * im;
        }
      }
  return out;
}

void print_error(const library_fft& transform, const std::vector<float>& input, const exact& expected) {
  const buffer<float> in{input}, out{std::vector<float>(expected.size(), NAN)};
  transform(in.data(), out.data());
  const std::vector<float> actual = download(out.data(), expected.size());
  long double error = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  std::printf(" %10.2Le", std::sqrt(error / size));
}

template <class T>
auto rows_at(float* data, int width) {
  if constexpr (decltype(executor())::space == ph::memory_space::host)
    return ph::host_view(reinterpret_cast<T*>(data), ph::shape{rows, width});
  else return ph::device_view(reinterpret_cast<T*>(data), ph::shape{rows, width});
}

void report(direction way, int n, const library_fft& by_phasor) {
  const int bins = n / 2 + 1;
  std::vector<float> input = uniform(rows * (way == direction::forward ? n : 2 * bins), -1, 1);
  if (way == direction::inverse)  // cuFFT does not ignore imaginary DC and Nyquist parts
    for (int row = 0; row < rows; ++row) input[2 * row * bins + 1] = input[2 * (row + 1) * bins - 1] = 0;
  const exact expected = by_definition(way, input, n);
  std::printf("%-6s %5d", way == direction::forward ? "rfft" : "irfft", n);
  print_error(by_phasor, input, expected);
  if (platform().is_gpu) print_error(plan_rows(way, n, rows, n), input, expected);
  std::puts("");
}

template <int N>
void report_length() {
  using bin = ph::complex<float>;
  report(direction::forward, N, [](float* in, float* out) {
    ph::assign(executor(), rows_at<bin>(out, N / 2 + 1), ph::rfft(rows_at<float>(in, N), ph::fixed<N>));
  });
  report(direction::inverse, N, [](float* in, float* out) {
    ph::assign(executor(), rows_at<float>(out, N),
               ph::irfft(rows_at<bin>(in, N / 2 + 1), ph::fixed<N>, ph::fft_norm::forward));
  });
}

template <int... N>
void report_lengths() {
  const platform_facts facts = platform();
  std::printf("%s: relative L2 error over %d random rows\n\n", facts.device.c_str(), rows);
  std::printf("%-6s %5s %10s%s\n", "", "n", "phasor", facts.is_gpu ? "      cuFFT" : "");
  (report_length<N>(), ...);
}

}  // namespace
}  // namespace bench

int main() try { bench::report_lengths<400, 512, 960, 1024, 2048, 4096>(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
