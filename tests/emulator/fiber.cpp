// ucontext only starts a fiber. Switches use the compiler's setjmp, as swapcontext makes a system call each time.
// This file is built without sanitizers, whose own bookkeeping would not survive those jumps.
#include "fiber.hpp"

#include <ucontext.h>

#include <optional>
#include <system_error>

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's own, which are null in a program without it
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);

// UBSan traps, and this has AddressSanitizer say where.
const char* __asan_default_options() { return "handle_sigill=1"; }
}
// NOLINTEND(bugprone-reserved-identifier)

namespace emulator {
namespace {

struct stack_bounds {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

struct jump_buffer {
  void* words[5];
};

void announce_switch(void** fake_stack, const stack_bounds& to) {
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(fake_stack, to.bottom, to.size);
}

void complete_switch(void* fake_stack, stack_bounds& from) {
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(fake_stack, &from.bottom, &from.size);
}

[[noreturn, gnu::noinline]] void jump(jump_buffer& to) { __builtin_longjmp(to.words, 1); }

}  // namespace

struct fiber::state {
  static constexpr std::size_t stack_size = std::size_t{512} << 10;
  static inline thread_local state* starting = nullptr;

  std::unique_ptr<char[]> stack{new char[stack_size]};
  std::optional<phasor::detail::function_ref<void>> body;
  jump_buffer inside{}, outside{};
  stack_bounds caller;
  bool started = false, running_body = false;

  [[noreturn]] static void main() {
    state& self = *starting;
    complete_switch(nullptr, self.caller);
    while (true) {
      self.running_body = true;
      if (self.body) (*self.body)();
      self.running_body = false;
      self.leave();
    }
  }

  [[gnu::noinline]] void leave() {
    void* fake_stack = nullptr;
    announce_switch(&fake_stack, caller);
    if (__builtin_setjmp(inside.words) == 0) jump(outside);
    complete_switch(fake_stack, caller);
  }

  [[gnu::noinline]] void enter() {
    void* fake_stack = nullptr;
    stack_bounds own{stack.get(), stack_size};
    announce_switch(&fake_stack, own);
    if (__builtin_setjmp(outside.words) == 0) {
      if (started) jump(inside);
      start();
    }
    complete_switch(fake_stack, own);
  }

  [[noreturn, gnu::noinline]] void start() {
    started = true;
    starting = this;
    ucontext_t context;
    if (getcontext(&context) == 0) {
      context.uc_stack = {stack.get(), 0, stack_size};
      makecontext(&context, main, 0);
      setcontext(&context);
    }
    throw std::system_error{errno, std::generic_category(), "starting a fiber"};
  }
};

fiber::fiber() : state_{std::make_unique<state>()} {}
fiber::~fiber() = default;

void fiber::reset(phasor::detail::function_ref<void> body) {
  state_->body = body;
  if (!state_->running_body) return;
  state_->started = state_->running_body = false;
  if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(state_->stack.get(), state::stack_size);
}

bool fiber::resume() {
  state_->enter();
  return state_->running_body;
}

void fiber::yield() { state_->leave(); }

}  // namespace emulator
