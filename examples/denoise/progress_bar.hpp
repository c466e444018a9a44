// A progress bar on the terminal, which erases itself. It draws nothing into a file or a pipe unless asked to.
#pragma once
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "audio.hpp"

// The same recording, which draws a bar as it is played.
inline recording with_progress(recording sound, const char* label, std::int64_t length, bool forced) {
  if (!forced && !isatty(STDERR_FILENO)) return sound;
  sound.play = [=, play = sound.play, total = static_cast<double>(length) * sound.channels](const block_sink& sink) {
    struct eraser {
      ~eraser() { std::fputs("\r\033[K", stderr); }
    } const at_exit;
    double done = 0;
    int shown = -1;
    play([&](std::span<const float> block) {
      sink(block);
      done += static_cast<double>(block.size());
      const int percent = static_cast<int>(100 * done / std::max(total, done));
      if (percent != shown)
        std::fprintf(stderr, "\r%-10s[%-50s] %3d%%", label, std::string(percent / 2, '#').c_str(), percent);
      shown = percent;
    });
  };
  return sound;
}
