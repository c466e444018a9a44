// An output that is written under another name and renamed when it is whole, so that a failure leaves nothing behind.
#pragma once
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <tuple>

#include "temporary_file.hpp"

// Why a write failed. pending_file adds the name of the file.
struct write_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class pending_file {
  using path = std::filesystem::path;

 public:
  // Fails at once if the file could not be written.
  explicit pending_file(const path& name)
      : name_{name},
        target_{std::filesystem::weakly_canonical(std::filesystem::absolute(name))},
        draft_{target_.parent_path() / (".unfinished-" + std::to_string(std::random_device{}()))} {
    if (exists(target_) && !is_regular_file(target_)) throw problem("it is not an ordinary file");
    if (!is_directory(target_.parent_path())) throw problem("its folder does not exist");
    if (!std::ofstream{draft_.path()}) throw problem(std::generic_category().message(errno));
    inherit_access(S_IRUSR | S_IWUSR);
  }

  const path& name() const { return name_; }
  const path& target() const { return target_; }

  template <class Write>
  void write(const Write& to_path) const {
    try {
      to_path(draft_.path());
    } catch (const write_error& error) {
      throw problem(error.what());
    }
  }

  void commit() const {
    inherit_access(0);
    rename(draft_.path(), target_);
  }

 private:
  // From the file that it will replace, as far as this user and the file system allow.
  void inherit_access(mode_t also) const {
    struct stat old{};
    if (stat(target_.c_str(), &old) != 0) return;
    const char* draft = draft_.path().c_str();
    if (chown(draft, old.st_uid, old.st_gid) != 0) std::ignore = chown(draft, -1, old.st_gid);
    chmod(draft, (old.st_mode & ACCESSPERMS) | also);
  }

  std::runtime_error problem(const std::string& cause) const {
    return std::runtime_error{"cannot write " + name_.string() + ": " + cause};
  }

  path name_, target_;
  temporary_file draft_;
};
