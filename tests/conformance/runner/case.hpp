// One case's folder: its keys, its inputs, and whether a result is close enough.
#pragma once
#include <map>
#include <optional>
#include <string>

#include "array.hpp"

namespace conformance {

class test_case {
 public:
  explicit test_case(std::filesystem::path folder);

  bool has(const std::string& key) const { return keys_.contains(key) && keys_.at(key) != "none"; }
  const std::string& text(const std::string& key) const;
  bool is(const std::string& key, const std::string& value) const { return has(key) && text(key) == value; }
  phasor::index_t integer(const std::string& key) const { return std::stoll(text(key)); }
  double number(const std::string& key) const { return std::stod(text(key)); }
  array input(const std::string& name) const { return read_npy(folder_ / (name + ".npy")); }

  // The option that the key's value names.
  template <class T>
  T choice(const std::string& key, std::initializer_list<std::pair<const char*, T>> options) const {
    for (const auto& [name, option] : options)
      if (text(key) == name) return option;
    throw std::runtime_error{"unknown value " + key + "=" + text(key)};
  }

  // What is wrong with a result, by check.py's rules; empty if nothing is.
  std::string problem_with(const array& result) const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::string> keys_;
};

// The result of the case's op on the executor under test; nothing if phasor has no such op.
template <class Real>
std::optional<array> run(const test_case& c);
template <>
std::optional<array> run<float>(const test_case& c);
template <>
std::optional<array> run<double>(const test_case& c);

}  // namespace conformance
