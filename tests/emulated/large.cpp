// Arrays of more than 2^31 elements, in address space that is mostly never touched. Only the last rows are computed.
#include <sys/mman.h>

#include "support/testing.hpp"

namespace {

constexpr index_t rows = 4'194'305, n = 512, bins = 257;

template <class T>
std::shared_ptr<T[]> untouched(index_t count) {
  const std::size_t bytes = count * sizeof(T);
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  return {static_cast<T*>(memory), [bytes](T* mapped) { munmap(mapped, bytes); }};
}

struct large_arrays {
  test_executor ex;
  std::shared_ptr<cfloat[]> spectrum = untouched<cfloat>(rows * bins);
  std::shared_ptr<float[]> samples = untouched<float>(rows * n);
  std::vector<cfloat> last = dice{1}.noise<cfloat>(bins);

  large_arrays() { std::copy(last.begin(), last.end(), &spectrum[(rows - 1) * bins]); }

  double last_row_error() const {
    const std::vector<float> result{&samples[(rows - 1) * n], samples.get() + rows * n};
    return reference::relative_error(exact(result), reference::irfft(exact(last), n));
  }
};

// Runs only the last tile of a stage.
struct last_tile_backend : ph::detail::backend<test_executor> {
  using backend::backend;

  template <class Stage>
  struct last_tile : Stage {
    template <class Worker>
    void run(Worker& worker, index_t tile, std::byte* scratch) {
      if (tile == this->tiles() - 1) Stage::run(worker, tile, scratch);
    }
  };

  template <class Stage>
  void tiles(const Stage& stage) {
    backend::tiles(last_tile<Stage>{stage});
  }
};

}  // namespace

TEST_CASE_FIXTURE(large_arrays, "the fused kernel's last row") {
  ex.stream().last_blocks = 1;
  ph::assign(ex, ph::device_view(samples.get(), {rows, n}),
             ph::irfft(ph::device_view(spectrum.get(), {rows, bins}), ph::fixed<n>));
  CHECK(last_row_error() < 1e-6);
}

TEST_CASE_FIXTURE(large_arrays, "the overlap-add's last frame") {
  ex.stream().last_blocks = 1;
  const auto frames = ph::irfft(ph::device_view(spectrum.get(), {rows, bins}), ph::fixed<n>);
  ph::assign(ex, ph::device_view(samples.get(), {rows * n}), ph::overlap_add(frames, n));
  CHECK(last_row_error() < 1e-6);
}

TEST_CASE_FIXTURE(large_arrays, "the last tile") {
  const auto e = ph::irfft(ph::device_view(spectrum.get(), {rows, bins}));
  CHECK(ph::explain(e).scratch_bytes <= 128 << 20);
  last_tile_backend backend{ex};
  ph::detail::planner{backend}.assign(ph::tie(ph::device_view(samples.get(), {rows, n})), ph::tie(e));
  CHECK(last_row_error() < 1e-6);
}

TEST_CASE_FIXTURE(large_arrays, "two rows that are 2^31 elements apart") {
  const auto from = ph::device_view(spectrum.get(), {2, bins}, {(rows - 1) * bins, 1});
  ph::assign(ex, ph::device_view(samples.get(), {2, n}, {(rows - 1) * n, 1}), ph::irfft(from));
  CHECK(last_row_error() < 1e-6);
}
