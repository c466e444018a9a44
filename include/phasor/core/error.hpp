// The exceptions that phasor throws, and how their messages are put together.
#pragma once
#include <concepts>
#include <cstdio>
#include <initializer_list>
#include <phasor/core/config.hpp>
#include <stdexcept>
#include <string>

namespace phasor {

/// The base of phasor's exceptions. `what()` names the operation and the offending values.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes, lengths or hops do not fit together, or a size overflows. It is thrown before anything is written.
struct shape_error : error {
  using error::error;
};

/// A value other than a shape is not acceptable. It is thrown before anything is written.
struct argument_error : error {
  using error::error;
};

/// An allocation failed. The executor stays usable.
struct out_of_memory : error {
  using error::error;
};

/// A call to CUDA or cuFFT failed, or the device cannot run the kernel. Work that was already queued still runs.
struct cuda_error : error {
  using error::error;
};

namespace detail {

// Text, a number or a list of extents. Not a template, so that a check costs its caller a few stores.
class message_part {
 public:
  message_part(const char* text) : text_{text} {}
  message_part(const std::string& text) : text_{text.c_str()} {}
  message_part(std::integral auto number) : number_{static_cast<index_t>(number)} {}
  message_part(const index_t* extents, int rank) : extents_{extents}, number_{rank} {}

  [[gnu::cold]] void append_to(std::string& message) const {
    if (text_) {
      message += text_;
    } else if (extents_) {
      message += '(';
      for (index_t i = 0; i < number_; ++i) append(message += i ? ", " : "", extents_[i]);
      message += ')';
    } else {
      append(message, number_);
    }
  }

 private:
  static void append(std::string& message, index_t number) {
    char digits[24];
    std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(number));
    message += digits;
  }

  const char* text_ = nullptr;
  const index_t* extents_ = nullptr;
  index_t number_ = 0;
};

[[gnu::cold, gnu::noinline]] inline std::string message(std::initializer_list<message_part> parts) {
  std::string text;
  for (const message_part& part : parts) part.append_to(text);
  return text;
}

template <class Error>
[[noreturn, gnu::cold]] void fail(std::initializer_list<message_part> parts) {
  throw Error{message(parts)};
}

inline void require_at_least(index_t least, index_t value, const char* operation, const char* what) {
  if (value < least) fail<shape_error>({operation, ": ", what, " must be at least ", least, ", not ", value});
}

[[gnu::cold]] inline std::string printed(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%g", value);
  return digits;
}

inline void require_within(double low, double high, double value, const char* operation, const char* what) {
  if (const bool within = low <= value && value <= high; !within)
    fail<argument_error>(
        {operation, ": ", what, " must be from ", printed(low), " to ", printed(high), ", not ", printed(value)});
}

// a * b + c for sizes that are not negative, refusing what 64 bits cannot hold.
inline index_t checked_size(const char* operation, index_t a, index_t b, index_t c = 0) {
  if (b != 0 && a > (INT64_MAX - c) / b)
    fail<shape_error>({operation, ": the size ", a, " * ", b, " + ", c, " overflows 64 bits"});
  return a * b + c;
}

}  // namespace detail
}  // namespace phasor
