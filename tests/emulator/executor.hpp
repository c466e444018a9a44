// An executor that runs the GPU's own plan and kernel bodies on the CPU.
#pragma once
#include <functional>
#include <phasor/exec/gpu_backend.hpp>
#include <phasor/kernels/pair_sort.hpp>
#include <phasor/phasor.hpp>

#include "block.hpp"

namespace emulator {

// Captured work, and what the registry must keep for it.
struct graph {
  std::vector<std::function<void()>> steps;
  std::vector<phasor::detail::resource_cache::lease> leases;

  void replay() const {
    for (const auto& step : steps) step();
  }
};

// A stream on an imaginary GPU. Tests set these fields and read the counts.
struct stream {
  int resident_blocks = 2;       // how large the GPU is; GPUs of different sizes are different contexts
  int shared_bytes = 227 << 10;  // for a block, as on an H100
  index_t last_blocks = 0;       // if not 0, each launch runs only so many of its last blocks
  bool idle = false;             // work is planned and checked, but not run
  graph* capture = nullptr;
  schedule_options schedule;
  index_t launches = 0, library_ffts = 0;
};

class executor {
 public:
  static constexpr phasor::memory_space space = phasor::memory_space::device;

  executor() = default;
  explicit executor(std::shared_ptr<phasor::memory_resource> memory) : memory_{std::move(memory)} {}

  emulator::stream& stream() const { return *stream_; }
  const std::shared_ptr<phasor::memory_resource>& memory() const { return memory_; }
  void synchronize() const {}

 private:
  std::shared_ptr<emulator::stream> stream_ = std::make_shared<emulator::stream>();
  std::shared_ptr<phasor::memory_resource> memory_;
};

class queue;

// Stands in for cuFFT, with every bad habit that cuFFT is known or allowed to have.
class library_fft {
 public:
  library_fft(const queue& owner, const phasor::detail::batched_fft& fft);

  static std::uintptr_t library() { return 0; }
  std::size_t work_bytes() const { return work_bytes_; }
  static std::size_t bytes() { return std::size_t{1} << 20; }
  void execute(const queue& on, void* in, void* out, void* work) const;

 private:
  std::function<void(void*, void*, void*)> run_;
  std::size_t work_bytes_ = 0;
};

// The Queue of phasor/exec/gpu_backend.hpp.
class queue {
 public:
  using fft_plan = library_fft;

  explicit queue(const executor& ex) : ex_{ex} {}

  emulator::stream& stream() const { return ex_.stream(); }
  std::uint64_t context() const {
    return static_cast<std::uint64_t>(stream().resident_blocks) << 32 |
           static_cast<std::uint64_t>(stream().shared_bytes);
  }
  phasor::detail::resource_key scratch_key() const;
  bool is_capturing() const { return stream().capture != nullptr; }
  void retain(phasor::detail::resource_cache::lease lease) const {
    stream().capture->leases.push_back(std::move(lease));
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const;
  static std::shared_ptr<void> constant(const void* data, std::size_t bytes);

  void enqueue(const std::function<void()>& step) const;
  void zero(void* data, std::size_t bytes) const;
  static void upload(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void download(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  template <class Kernel>
  static const void* kernel_address() {
    static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 32764);
    static constexpr entry_point entry{
        sizeof(Kernel), [](const void* kernel, const block& on) { (*static_cast<const Kernel*>(kernel))(on); }};
    return &entry;
  }

  static int multiprocessors() { return 132; }
  int most_shared_bytes() const { return stream().shared_bytes; }
  index_t resident_blocks(const void* /*kernel*/, const phasor::detail::block_needs& /*needs*/) const {
    return stream().resident_blocks;
  }
  void launch(const void* kernel, const void* argument, index_t blocks, int threads, int shared_bytes) const;

 private:
  struct entry_point {
    std::size_t argument_bytes;
    void (*run)(const void* kernel, const block& on);
  };

  const executor& ex_;
};

// Stands in for CUB's radix sort. It spoils its work area and the buffers that it does not leave current.
template <class Key>
void sort_pairs(const queue& on, phasor::detail::pair_sort<Key>& pairs, void* work, std::size_t& work_bytes);

}  // namespace emulator

template <>
class phasor::detail::backend<emulator::executor> : public gpu_backend<emulator::queue> {
 public:
  using gpu_backend::gpu_backend;
};
