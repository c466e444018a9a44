// Keeps objects of any type until it ends. Those of an ordinary assignment fit on the stack.
#pragma once
#include <cstddef>
#include <memory>
#include <new>
#include <phasor/core/config.hpp>

namespace phasor::detail {

class arena {
 public:
  arena() {}  // NOLINT(modernize-use-equals-default): which could zero the buffer
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;

  [[gnu::noinline]] ~arena() {
    while (newest_) {
      const header last = *newest_;
      if (last.destroy) last.destroy(last.object);
      if (last.is_on_heap) ::operator delete(newest_);
      newest_ = last.older;
    }
  }

  template <class T>
  T& keep(const T& value) {
    T* const copy = new (reserve(sizeof(T), alignof(T))) T(value);
    if constexpr (!std::is_trivially_destructible_v<T>)
      newest_->destroy = [](void* object) { static_cast<T*>(object)->~T(); };
    return *copy;
  }

 private:
  struct header {
    header* older;
    void* object;
    void (*destroy)(void*);
    bool is_on_heap;
  };

  [[gnu::noinline]] void* reserve(std::size_t bytes, std::size_t alignment) {
    std::size_t room = ceil_div(bytes + alignment, alignof(header)) * alignof(header);
    const bool fits = used_ + sizeof(header) + room <= sizeof buffer_;
    void* const start = fits ? buffer_ + used_ : ::operator new(sizeof(header) + room);
    if (fits) used_ += sizeof(header) + room;
    void* object = static_cast<header*>(start) + 1;
    newest_ = new (start) header{newest_, std::align(alignment, bytes, object, room), nullptr, !fits};
    return newest_->object;
  }

  alignas(header) std::byte buffer_[16 << 10];
  std::size_t used_ = 0;
  header* newest_ = nullptr;
};

}  // namespace phasor::detail
