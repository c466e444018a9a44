// Built with -O2 -march=native, which lets the compiler fuse multiplications and additions differently in each path.
#include <doctest/doctest.h>

#include <algorithm>
#include <phasor/phasor.hpp>

namespace ph = phasor;
using ph::index_t;

namespace {

const ph::host_executor ex;

template <class T, int Rank>
bool same_bits(const ph::tensor<T, Rank>& a, const ph::tensor<T, Rank>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), sizeof(T) * a.size()) == 0;
}

}  // namespace

TEST_CASE("streams give the bits of one call, on any number of threads") {
  const auto x = ph::evaluate(ex, ph::random_normal(ph::shape{30000}, 1));
  for (const index_t n : {100, 4096}) {
    const ph::framing framing{n, {.hop = n / 9}};
    const auto response = ph::evaluate(ex, ph::rfft(x, n));
    const auto masked = [&](const auto& X) { return X * response * (ph::abs2(X) * 0.3 + 0.7); };
    const auto whole = ph::istft(masked(ph::stft(x, framing)), framing);
    const auto expected = ph::evaluate(ex, whole);
    CHECK(same_bits(ph::evaluate(ph::host_executor{1}, whole), expected));
    CHECK(same_bits(ph::evaluate(ph::host_executor{3}, whole), expected));

    ph::stft_stream analysis{ex, framing};
    ph::istft_stream synthesis{ex, framing};
    const ph::tensor<float, 1> streamed{ex, expected.shape()};
    float* next = streamed.data();
    const auto keep = [&](const auto& samples) { next = std::copy_n(samples.data(), samples.size(), next); };
    for (index_t start = 0, size = 1; start < x.size(); start += size, size += 37)
      keep(synthesis.push(masked(analysis.push(ph::slice(x, start, start + size)))));
    keep(synthesis.push(masked(analysis.flush())));
    keep(synthesis.flush());
    CHECK(same_bits(streamed, expected));
  }
}

TEST_CASE("an element has the same bits in a vector as alone, in tied results and in sums") {
  const auto z = ph::evaluate(ex, ph::rfft(ph::random_normal(ph::shape{4, 256}, 1)));
  const ph::tensor<ph::complex<float>, 2> together{ex, {12, 128}}, alone{ex, {12, 128}};
  const auto work_out = [&](const auto& results, index_t begin, index_t end) {
    const auto result = [&](index_t n) { return ph::slice(ph::slice<0>(results, 4 * n, 4 * n + 4), begin, end); };
    const auto a = ph::slice(z, begin, end), b = ph::slice(z, begin + 1, end + 1);
    ph::assign(ex, ph::tie(result(0), result(1)), ph::tie(a * b * ph::conj(a), a * b + a / b * ph::abs2(a)));
    ph::assign(ex, result(2), ph::sum<0>(a * b * ph::conj(a), ph::keepdims));
  };
  work_out(together, 0, 128);
  for (index_t i = 0; i < 128; ++i) work_out(alone, i, i + 1);
  CHECK(same_bits(together, alone));
}
