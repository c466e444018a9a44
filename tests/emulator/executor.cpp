#include "executor.hpp"

#include <algorithm>
#include <limits>

namespace emulator {
namespace {

using namespace phasor::detail;

template <fft_kind Kind, class Real>
void run_rows(const host_fft_plan<Real>& plan, const batched_fft& fft, void* in, void* out, void* work) {
  if ((reinterpret_cast<std::uintptr_t>(in) | reinterpret_cast<std::uintptr_t>(out)) % (2 * sizeof(Real)) != 0)
    throw std::logic_error{"cuFFT wants complex alignment, even for real data"};
  auto* const input = static_cast<fft_input_t<Kind, Real>*>(in);
  auto* const output = static_cast<fft_output_t<Kind, Real>*>(out);
  const index_t in_width = input_extent(Kind, fft.n), out_width = output_extent(Kind, fft.n);
  plan.run(Kind, in, out, fft.batch, work);
  if constexpr (Kind == fft_kind::irfft) {
    for (index_t row = 0; row < fft.batch; ++row) {  // imaginary DC and Nyquist parts leak, and the input is lost
      output[row * out_width] += input[row * in_width].im + (fft.n % 2 == 0 ? input[(row + 1) * in_width - 1].im : 0);
      std::fill_n(input + row * in_width, in_width, std::numeric_limits<Real>::quiet_NaN());
    }
  }
  if (is_real(Kind) && fft.n % 2 != 0)  // pairs of rows share a complex transform, and so their NaNs
    for (index_t i = 0; i < fft.batch / 2 * 2 * out_width; ++i)
      output[i] += output[(i / out_width ^ 1) * out_width + i % out_width] * Real{0};
}

template <class Real>
std::function<void(void*, void*, void*)> make_runner(const batched_fft& fft, std::size_t& work_bytes) {
  const auto plan = std::make_shared<const host_fft_plan<Real>>(fft.n, is_real(fft.kind));
  work_bytes = plan->work_bytes();
  constexpr decltype(&run_rows<fft_kind::fft, Real>) by_kind[] = {
      run_rows<fft_kind::fft, Real>, run_rows<fft_kind::ifft, Real>, run_rows<fft_kind::rfft, Real>,
      run_rows<fft_kind::irfft, Real>};
  return [plan, fft, run = by_kind[static_cast<int>(fft.kind)]](void* in, void* out, void* work) {
    run(*plan, fft, in, out, work);
  };
}

}  // namespace

library_fft::library_fft(const queue& /*owner*/, const batched_fft& fft) {
  run_ = fft.is_double ? make_runner<double>(fft, work_bytes_) : make_runner<float>(fft, work_bytes_);
}

void library_fft::execute(const queue& on, void* in, void* out, void* work) const {
  ++on.stream().library_ffts;
  on.enqueue([this, in, out, work] { run_(in, out, work); });
}

template <class Key>
void sort_pairs(const queue& on, pair_sort<Key>& pairs, void* work, std::size_t& work_bytes) {
  const int bits = pairs.end_bit - pairs.begin_bit, passes = ceil_div(bits, 8);
  const std::size_t needed = pairs.count / 4 + 1024 * passes;
  if (!work) {
    work_bytes = needed;
    return;
  }
  if (work_bytes < needed || bits < 1 || pairs.end_bit > std::numeric_limits<Key>::digits)
    throw std::logic_error{"CUB wants its work area, and bits that a key has"};
  const pair_sort<Key> given = pairs;
  if (passes % 2 == 1)
    std::swap(pairs.keys.current, pairs.keys.spare), std::swap(pairs.values.current, pairs.values.spare);
  on.enqueue([given, sorted = pairs, work, needed] {
    std::vector<std::pair<Key, Key>> all;
    all.reserve(given.count);
    for (int i = 0; i < given.count; ++i) all.emplace_back(given.keys.current[i], given.values.current[i]);
    const int above = std::numeric_limits<Key>::digits - given.end_bit;
    std::ranges::stable_sort(all, {},
                             [&](const auto& pair) { return pair.first << above >> above >> given.begin_bit; });
    for (int i = 0; i < given.count; ++i) {
      std::tie(sorted.keys.current[i], sorted.values.current[i]) = all[i];
      sorted.keys.spare[i] = sorted.values.spare[i] = ~Key{0};
    }
    std::memset(work, 0xFF, needed);
  });
}
template void sort_pairs(const queue&, pair_sort<std::uint32_t>&, void*, std::size_t&);
template void sort_pairs(const queue&, pair_sort<std::uint64_t>&, void*, std::size_t&);

resource_key queue::scratch_key() const {
  const auto number = [](const void* address) { return reinterpret_cast<std::uintptr_t>(address); };
  return {context(), resource_kind::scratch, number(ex_.memory().get()), number(&stream()), number(stream().capture)};
}

std::shared_ptr<void> queue::allocate(std::size_t bytes) const {
  auto memory = host_queue{phasor::host_executor{1, ex_.memory()}}.allocate(bytes);
  std::memset(memory.get(), 0xFF, bytes);
  return memory;
}

std::shared_ptr<void> queue::constant(const void* data, std::size_t bytes) { return host_queue::constant(data, bytes); }

void queue::enqueue(const std::function<void()>& step) const {
  if (is_capturing()) stream().capture->steps.push_back(step);
  else if (!stream().idle) step();
}

void queue::zero(void* data, std::size_t bytes) const {
  enqueue([data, bytes] { std::memset(data, 0, bytes); });
}

void queue::launch(const void* kernel, const void* argument, index_t blocks, int threads, int shared_bytes) const {
  const entry_point& entry = *static_cast<const entry_point*>(kernel);
  const index_t first = stream().last_blocks > 0 ? std::max<index_t>(blocks - stream().last_blocks, 0) : 0;
  ++stream().launches;
  enqueue([ex = ex_, &entry, copy = constant(argument, entry.argument_bytes),
           shape = grid{blocks, threads, shared_bytes, first}] {
    run_grid(shape, ex.stream().schedule, [&](const block& on) { entry.run(copy.get(), on); });
  });
}

}  // namespace emulator
