// What an operation needs of its operands. It is all that the planner knows of the operation.
//
// A frame is the last few axes of an array: the bins of one spectrum, or no axis at all once they have been summed. A
// kernel holds whole frames, so it can compute any operation that stays within them. The axis just outside them is
// time. A kernel goes along that in order, so it can also compute what needs only nearby frames, or earlier ones.
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

enum class reads : unsigned char {
  in_place,    // at the result's own position, with broadcasting
  elsewhere,   // at positions that it works out
  repeatedly,  // each element many times, so they are put in memory for it
  in_full,     // each element once, so it takes a row in registers too
};

enum class gives : unsigned char {
  cheap_elements,   // any one, on demand
  costly_elements,  // the same, but they are stored rather than computed over and over
  whole_result,     // all of them together
};

struct footprint {
  int axes = 0;  // it stays within frames of its result that have this many axes
  reads operands = reads::in_place;
  gives result = gives::cheap_elements;
  int added_axes = 0;        // how many more axes a frame of its result has than a frame of its operands
  bool one_per_row = false;  // its result's last axis has extent 1
  int loops_over = 0;        // an axis outside the frame, such as the channels, that a kernel can go along in a loop
  bool ends_kernel = false;  // a kernel can do it to frames as it writes them
  int walks = 0;             // an axis along which it reads only as far as its `reach`, or else `carries` a state
  bool carries = false;
  bool gives_state = false;  // it gives the last state, and not a value for each step
  unsigned folds = 0;        // the set of axes that it can take in any order, and so accumulate
};

// Whether it makes the axis that it loops over one of the frame's, and so has all the channels of a frame at once.
constexpr bool gathers_channels(const footprint& needs) { return needs.loops_over != 0 && needs.added_axes != 0; }

// As `axes`, for an operation that stays within no frame.
inline constexpr int every_axis = 32;

}  // namespace phasor::detail
