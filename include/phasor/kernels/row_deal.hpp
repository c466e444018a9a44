// Which rows each group of a row kernel takes.
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

// What neighbouring groups hold at one moment: rows that are a run apart, the consecutive frames of one signal, or the
// same frame of consecutive channels. The last two suit arrays that lie densest along that axis.
enum class abreast : unsigned char { runs, frames, channels };

// A group's steps. Those before `first` and after `last` have no row.
struct row_run {
  index_t first_row;  // of step `first`
  int first, last;
};

struct row_deal {
  index_t rows;
  int halo;        // steps before a run, which rebuild the sink's state
  int run = 1;     // steps in a run
  int stride = 1;  // rows from one step to the next
  abreast order = abreast::runs;

  // Unless runs are abreast, each signal's frames are cut into parts, and `width` groups go through a part together.
  index_t frames = 0, parts = 0, width = 0;

  index_t groups() const {
    return order == abreast::runs ? ceil_div<index_t>(rows, run) : rows / frames * parts * stride;
  }

  template <bool MayBeAbreast>
  PHASOR_DETAIL_DEVICE row_run run_of(index_t group) const {
    index_t begin = group * run, before = begin, after = rows - 1 - begin;
    if (MayBeAbreast && order != abreast::runs) {
      const index_t lane = group % width, part = group / width % parts, set = group / width / parts;
      const index_t frame = part * run * stride + (order == abreast::frames ? lane : 0);
      begin = (order == abreast::frames ? set : set * width + lane) * frames + frame;
      before = part * run;
      after = lesser((frames - 1 - frame + stride) / stride - 1, rows - 1 - begin);
    }
    const int first = -static_cast<int>(lesser<index_t>(halo, before));
    return {lesser(begin + first * (MayBeAbreast ? stride : 1), rows - 1), first,
            static_cast<int>(clamped<index_t>(after, -halo - 1, run))};
  }
};

}  // namespace phasor::detail
