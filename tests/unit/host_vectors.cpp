// The host's loops, built with a plain -O2, in each width of vector that this processor has and on arrays in any
// layout.
#include <algorithm>

#include "support/testing.hpp"

namespace {

template <class F>
void for_each_width(const F& f) {
  const int widest = ph::detail::widest_vectors();
  for (int bytes = 16; bytes <= widest; bytes *= 2) {
    CAPTURE(bytes);
    ph::detail::chosen_vectors = bytes;
    f();
  }
}

// A [2, rows, columns] array that is packed, transposed, or transposed with gaps between its elements.
template <class T>
struct laid_out {
  index_t rows, columns, row_stride, column_stride;
  std::vector<T> memory = std::vector<T>(static_cast<std::size_t>(4 * rows * columns));

  laid_out(index_t r, index_t c, int layout)
      : rows{r}, columns{c}, row_stride{layout == 0 ? c : layout}, column_stride{layout == 0 ? 1 : layout * r} {}

  auto view() {
    return ph::host_view(memory.data(), {2, rows, columns}, {2 * rows * columns, row_stride, column_stride});
  }

  // In C order.
  T& operator[](index_t i) {
    return memory[i / (rows * columns) * 2 * rows * columns + i / columns % rows * row_stride +
                  i % columns * column_stride];
  }
  laid_out& operator=(const std::vector<T>& values) {
    for (index_t i = 0; i < 2 * rows * columns; ++i) (*this)[i] = values[i];
    return *this;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a formula reads and writes any layouts, and nothing between their elements", T, float, cfloat) {
  const ph::host_executor ex{3};
  const std::pair<index_t, index_t> shapes[] = {{1, 9}, {2, 5003}, {5003, 2}, {3, 70},    {700, 5},
                                                {8, 8}, {9, 17},   {37, 257}, {19, 2500}, {300, 300}};
  for (const auto& [rows, columns] : shapes) {
    const std::vector<T> values = dice{1}.noise<T>(2 * rows * columns);
    const std::vector<float> gains = dice{2}.noise<float>(2 * rows * columns);
    std::vector<T> products(values.size());
    std::ranges::transform(values, gains, products.begin(), std::multiplies{});
    for (int layouts = 0; layouts < 27; ++layouts) {
      laid_out<T> x{rows, columns, layouts % 3}, expected{rows, columns, layouts / 9};
      laid_out<float> gain{rows, columns, layouts / 3 % 3};
      x = values, gain = gains, expected = products;
      for_each_width([&] {
        CAPTURE(x.rows);
        CAPTURE(x.columns);
        CAPTURE(layouts);
        laid_out<T> y{x.rows, x.columns, layouts / 9};
        ph::assign(ex, y.view(), x.view() * gain.view());
        CHECK((y.memory == expected.memory));
        y = values;
        ph::assign(ex, y.view(), y.view() * gain.view());
        CHECK((y.memory == expected.memory));
      });
    }
  }
}

// The registry keeps the first FFT plan, so only the loops change.
TEST_CASE("a masked round trip has the same bits in any layouts, in any loop and on any number of threads") {
  for (const index_t n : {100, 512, 2048}) {
    const ph::framing framing{n, {.hop = n / 4, .convention = ph::convention::torch}};
    const index_t samples = 20000, frames = framing.frames(samples);
    const std::vector<float> signal = dice{3}.noise<float>(2 * 2 * samples);
    const std::vector<cfloat> gains = dice{4}.noise<cfloat>(2 * frames * framing.bins());
    std::vector<float> first;
    for (const int layout : {0, 1, 2}) {
      laid_out<float> x{2, samples, layout}, y{2, samples, layout};
      laid_out<cfloat> gain{frames, framing.bins(), layout};
      x = signal, gain = gains;
      for_each_width([&] {
        CAPTURE(n);
        CAPTURE(layout);
        const auto masked = ph::stft(x.view(), framing) * gain.view() + 0.1;
        ph::assign(ph::host_executor{layout + 1}, y.view(), ph::istft(masked, framing, samples));
        std::vector<float> result(signal.size());
        for (index_t i = 0; i < std::ssize(result); ++i) result[i] = y[i];
        if (first.empty()) first = result;
        CHECK((result == first));
      });
    }

    const reference::stft_options torch{"torch", n, n / 4, framing.window().samples(), true, false, "reflect", false};
    const reference::row spectrum =
        reference::join(reference::stft(reference::split(exact(signal), samples)[0], torch));
    const reference::row masked = zip(spectrum, exact(gains), [](auto bin, auto gain) { return bin * gain + 0.1L; });
    const reference::row expected = reference::istft(reference::split(masked, framing.bins()), torch, samples);
    CHECK(reference::relative_error(reference::split(exact(first), samples)[0], expected) < tolerance<float>);
  }
}
