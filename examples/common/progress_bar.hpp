// A progress bar that erases itself. It draws only on a terminal, unless it is forced to.
#pragma once
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

class progress_bar {
 public:
  static constexpr const char* erase_line = "\r\033[K";

  progress_bar(const char* label, double total, bool forced)
      : label_{label}, total_{total}, visible_{forced || isatty(STDERR_FILENO)} {}
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() {
    if (visible_) std::fputs(erase_line, stderr);
  }

  void advance(double amount) {
    done_ += amount;
    const int percent = static_cast<int>(100 * done_ / std::max({total_, done_, 1.0}));
    if (visible_ && percent != shown_)
      std::fprintf(stderr, "\r%-10s[%-50s] %3d%%", label_, std::string(percent / 2, '#').c_str(), percent);
    shown_ = percent;
  }

 private:
  const char* label_;
  double total_, done_ = 0;
  bool visible_;
  int shown_ = -1;
};
