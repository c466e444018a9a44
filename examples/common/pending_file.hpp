// An output that is written under another name and renamed when it is whole, so that a failure leaves nothing behind.
#pragma once
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>

// Why a write failed. pending_file adds the name of the file.
struct write_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class pending_file {
  using path = std::filesystem::path;

 public:
  // Fails at once if the file could not be written.
  explicit pending_file(const path& name)
      : name_{name}, target_{std::filesystem::weakly_canonical(std::filesystem::absolute(name))} {
    if (exists(target_) && !is_regular_file(target_)) throw problem("it is not an ordinary file");
    if (!is_directory(target_.parent_path())) throw problem("its folder does not exist");
    draft_ = target_.parent_path() / (".unfinished-" + std::to_string(std::random_device{}()));
    if (!std::ofstream{draft_}) throw problem(std::generic_category().message(errno));
  }
  pending_file(const pending_file&) = delete;
  pending_file& operator=(const pending_file&) = delete;
  ~pending_file() {
    std::error_code already_renamed;
    remove(draft_, already_renamed);
  }

  const path& name() const { return name_; }
  const path& target() const { return target_; }

  template <class Write>
  void write(const Write& to_path) const {
    try {
      to_path(draft_);
    } catch (const write_error& error) {
      throw problem(error.what());
    }
  }

  void commit() const { rename(draft_, target_); }

 private:
  std::runtime_error problem(const std::string& cause) const {
    return std::runtime_error{"cannot write " + name_.string() + ": " + cause};
  }

  path name_, target_, draft_;
};
