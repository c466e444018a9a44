// Begins the function that the linker's --wrap puts in place of a call. It reaches the real one as REAL(call).
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names
#define WRAP(Status, call, ...)                 \
  extern "C" Status __real_##call(__VA_ARGS__); \
  extern "C" [[gnu::visibility("hidden")]] Status __wrap_##call(__VA_ARGS__)
#define REAL(call) __real_##call
// NOLINTEND(bugprone-reserved-identifier)
