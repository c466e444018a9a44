// What the CTC loss and decoder have in common.
#pragma once
#include <phasor/core/error.hpp>

namespace phasor {

/// The options of the CTC loss and decoder. Fields are only ever appended.
struct ctc_options {
  index_t blank = 0;           ///< the blank's class; a negative one counts from the end
  bool zero_infinity = false;  ///< an impossible alignment has loss 0, not infinity
};

namespace detail {

inline index_t blank_class(const char* operation, index_t blank, index_t classes) {
  if (blank < -classes || blank >= classes)
    fail<argument_error>({operation, ": the blank ", blank, " is not one of ", classes, " classes"});
  return blank < 0 ? blank + classes : blank;
}

}  // namespace detail
}  // namespace phasor
