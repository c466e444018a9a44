// Runs numbered tasks on threads that last only for the call, so that there is nothing to shut down, even after a fork.
#pragma once
#include <atomic>
#include <exception>
#include <phasor/core/config.hpp>
#include <phasor/core/function_ref.hpp>
#include <system_error>
#include <thread>
#include <vector>

namespace phasor::detail {

// Calls task(thread, index) for each index below `count`. The first exception stops the rest and is rethrown.
inline void parallel_for(index_t count, int threads, function_ref<void, int, index_t> task) {
  std::atomic<index_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto work = [&](int thread) {
    try {
      for (index_t index = next++; index < count && !failed; index = next++) task(thread, index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  std::vector<std::thread> helpers(static_cast<std::size_t>(threads - 1));
  try {
    for (int thread = 1; thread < threads; ++thread)
      helpers[thread - 1] = std::thread{[&work, thread] { work(thread); }};
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that did start do all the work
  }
  work(0);
  for (std::thread& helper : helpers)
    if (helper.joinable()) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace phasor::detail
