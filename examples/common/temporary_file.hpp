// The name of a file that is removed at the end of its scope, or when a signal ends the program first.
#pragma once
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <utility>

// They make a list, so they must be destroyed in the reverse order, as locals and members are.
class temporary_file {
 public:
  explicit temporary_file(std::filesystem::path path) : path_{std::move(path)} {
    newest_ = this;
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU})
      if (std::signal(number, remove_all_and_end) == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
    std::signal(SIGXFSZ, SIG_IGN);  // so that a write beyond the limit on file sizes fails like any other
  }
  temporary_file(const temporary_file&) = delete;
  temporary_file& operator=(const temporary_file&) = delete;
  ~temporary_file() {
    unlink(name_);
    newest_ = older_;
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  static void remove_all_and_end(int number) {
    for (const temporary_file* file = newest_; file; file = file->older_) unlink(file->name_);
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<const temporary_file*> newest_;
  std::filesystem::path path_;
  const char* name_ = path_.c_str();
  const temporary_file* older_ = newest_;
};
