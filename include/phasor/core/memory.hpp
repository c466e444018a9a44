// Where memory lives and who hands it out.
#pragma once
#include <cstddef>
#include <memory>
#include <phasor/core/config.hpp>

namespace phasor {

/// Where an array's elements are, and so which executor can access them.
enum class memory_space : unsigned char {
  host,    ///< CPU memory, for `host_executor`
  device,  ///< GPU memory, for `cuda_executor`
};

/// What an executor asks of a `memory_resource`. Fields are only ever appended.
struct memory_request {
  std::size_t bytes = 0;   ///< the size of the allocation
  void* stream = nullptr;  ///< the `cudaStream_t` of a GPU executor, which is the first to use the memory
};

/// An allocator for an executor's tensors and scratch. It must be safe to call from any thread.
class memory_resource {
 public:
  virtual ~memory_resource() = default;

  /// Returns `request.bytes` of memory aligned to at least 16 bytes, or null if there is none.
  virtual void* allocate(const memory_request& request) = 0;
  /// Takes back an allocation of `bytes` bytes. Queued work may still be using it, so like `cudaFree` it must not let
  /// anything else write there until that work is done.
  virtual void deallocate(void* memory, std::size_t bytes) noexcept = 0;
};

namespace detail {

// Shared ownership whose counting is not inlined. Planning copies nodes often, and each copy would be compiled anew.
class keep_alive {
 public:
  keep_alive() = default;
  [[gnu::noinline]] explicit keep_alive(const std::shared_ptr<const void>& object) : object_{object} {}
  [[gnu::noinline]] keep_alive(const keep_alive&) = default;
  [[gnu::noinline]] keep_alive& operator=(const keep_alive&) = default;
  [[gnu::noinline]] ~keep_alive() = default;

  const void* get() const { return object_.get(); }

 private:
  std::shared_ptr<const void> object_;
};

// Each executor specialises this with what the planner calls: plan/planner.hpp lists the operations.
template <class Executor>
class backend;

}  // namespace detail

/// Satisfied by `host_executor` and `cuda_executor`, which say where an assignment runs.
template <class Executor>
concept executor = requires(const Executor& ex) {
  memory_space{Executor::space};
  ex.synchronize();
};

}  // namespace phasor
