#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace reference {
namespace {

index size_of(const auto& values) { return static_cast<index>(values.size()); }

bool spans_n_fft(const stft_options& options) { return options.library == "torch" || options.library == "librosa"; }

// The window within its frame.
std::vector<long double> placed_window(const stft_options& options) {
  std::vector<long double> window(spans_n_fft(options) ? options.n_fft : size_of(options.window));
  std::copy(options.window.begin(), options.window.end(),
            window.begin() + (size_of(window) - size_of(options.window)) / 2);
  return window;
}

long double forward_scale(const stft_options& options) {
  long double sum = 0, squares = 0;
  for (const long double weight : options.window) sum += weight, squares += weight * weight;
  if (options.library == "scipy") return 1 / (options.scaled ? std::sqrt(squares) : sum);
  return options.library == "torch" && options.scaled ? 1 / std::sqrt(static_cast<long double>(options.n_fft)) : 1;
}

}  // namespace

rows split(const row& flat, index width) {
  rows parts;
  for (auto at = flat.begin(); at != flat.end(); at += width) parts.emplace_back(at, at + width);
  return parts;
}

row join(const rows& parts) {
  row flat;
  for (const row& part : parts) flat.insert(flat.end(), part.begin(), part.end());
  return flat;
}

// The definition, after splitting off any small factor so that long rows stay quick.
row dft(row x, index n, int sign) {
  x.resize(n);
  static thread_local std::map<index, row> all_roots;
  row& roots = all_roots[n * sign];
  for (index i = size_of(roots); i < n; ++i)
    roots.push_back(std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * i / n));
  index parts = n;
  for (index factor = 7; factor > 1 && n > 16; --factor)
    if (n % factor == 0) parts = factor;
  row result(n);
  for (index part = 0; part < parts; ++part) {
    row every_nth;
    for (index i = part; i < n; i += parts) every_nth.push_back(x[i]);
    if (parts < n) every_nth = dft(every_nth, n / parts, sign);
    for (index k = 0; k < n; ++k) result[k] += every_nth[k % (n / parts)] * roots[part * k % n];
  }
  return result;
}

row rfft(const row& x, index n) {
  row bins = dft(x, n, -1);
  bins.resize(n / 2 + 1);
  return bins;
}

row irfft(row bins, index n) {
  bins.resize(n / 2 + 1);
  for (index k = n / 2 + 1; k < n; ++k) bins.push_back(std::conj(bins[n - k]));
  row samples = dft(bins, n, 1);
  for (number& sample : samples) sample = sample.real() / n;
  return samples;
}

row overlap_add(const rows& frames, index hop) {
  row sum(frames.empty() ? 0 : (size_of(frames) - 1) * hop + size_of(frames[0]));
  for (index f = 0; f < size_of(frames); ++f)
    for (index i = 0; i < size_of(frames[f]); ++i) sum[f * hop + i] += frames[f][i];
  return sum;
}

row pad(const row& x, index before, index after, const std::string& mode) {
  const index n = size_of(x);
  row padded;
  for (index position = -before; position < n + after; ++position) {
    index i = mode == "edge" || (mode == "reflect" && n == 1) ? std::clamp<index>(position, 0, n - 1) : position;
    while (mode != "constant" && (i < 0 || i >= n)) {
      if (mode == "reflect") i = i < 0 ? -i : 2 * n - 2 - i;
      else if (mode == "symmetric") i = i < 0 ? -1 - i : 2 * n - 1 - i;
      else i += i < 0 ? n : -n;
    }
    padded.push_back(i >= 0 && i < n ? x[i] : 0);
  }
  return padded;
}

rows stft(const row& x, const stft_options& options) {
  const auto window = placed_window(options);
  const index span = size_of(window), margin = options.center ? span / 2 : 0, hop = options.hop;
  row padded = pad(x, margin, margin, options.pad_mode);
  index frames = size_of(padded) < span ? 0 : 1 + (size_of(padded) - span) / hop;
  if (options.pad_end && options.library == "tensorflow") frames = (size_of(padded) + hop - 1) / hop;
  if (options.pad_end && options.library == "scipy") frames = 1 + (size_of(padded) - span + hop - 1) / hop;
  padded.resize(frames * hop + span);
  const long double scale = forward_scale(options);
  rows spectrum;
  for (index f = 0; f < frames; ++f) {
    row frame(span);
    for (index i = 0; i < span; ++i) frame[i] = padded[f * hop + i] * window[i] * scale;
    spectrum.push_back(rfft(frame, options.n_fft));
  }
  return spectrum;
}

row istft(const rows& spectrum, const stft_options& options, index length) {
  const auto window = placed_window(options);
  const index span = size_of(window);
  const long double scale = forward_scale(options);
  row steady(options.hop);
  for (index i = 0; i < span; ++i) steady[i % options.hop] += window[i] * window[i];
  rows frames, squares;
  for (const row& bins : spectrum) {
    row &frame = frames.emplace_back(irfft(bins, options.n_fft)), &square = squares.emplace_back();
    frame.resize(span);
    for (index i = 0; i < span; ++i) {
      frame[i] *= window[i] / scale;
      square.emplace_back(window[i] * window[i]);
    }
  }
  row sum = overlap_add(frames, options.hop);
  const row envelope = overlap_add(squares, options.hop);
  for (index i = 0; i < size_of(sum); ++i) {
    if (options.library == "tensorflow") sum[i] /= options.scaled ? steady[i % options.hop].real() : 1;
    else if (envelope[i].real() > (options.library == "scipy" ? 1e-10L : 0)) sum[i] /= envelope[i].real();
  }
  sum.erase(sum.begin(), sum.begin() + (options.center ? span / 2 : 0));
  sum.resize(length);
  return sum;
}

double relative_error(const row& actual, const row& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  long double error = 0, size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += std::norm(actual[i] - expected[i]);
    size += std::norm(expected[i]);
  }
  return static_cast<double>(std::sqrt(size > 0 ? error / size : error));
}

}  // namespace reference
