// One case's folder: its keys, its inputs, and whether a result is close enough.
#pragma once
#include <map>
#include <string>

#include "array.hpp"

namespace conformance {

// By name; a lone result has the empty one.
using results = std::map<std::string, array>;

// "result" or "expected", followed by a result's name.
inline std::string file_stem(const std::string& kind, const std::string& name) {
  return name.empty() ? kind : kind + "_" + name;
}

class test_case {
 public:
  explicit test_case(std::filesystem::path folder);

  bool has(const std::string& key) const { return keys_.contains(key) && keys_.at(key) != "none"; }
  const std::string& text(const std::string& key) const;
  bool is(const std::string& key, const std::string& value) const { return has(key) && text(key) == value; }
  phasor::index_t integer(const std::string& key) const { return std::stoll(text(key)); }
  std::vector<phasor::index_t> integers(const std::string& key) const;
  double number(const std::string& key) const { return std::stod(text(key)); }
  array input(const std::string& name) const { return read_npy(folder_ / (name + ".npy")); }

  // The option that the key's value names.
  template <class T>
  T choice(const std::string& key, std::initializer_list<std::pair<const char*, T>> options) const {
    for (const auto& [name, option] : options)
      if (text(key) == name) return option;
    throw std::runtime_error{"unknown value " + key + "=" + text(key)};
  }

  // What is wrong with a result, by check.py's rules; empty if nothing is, or if the case has no answer.
  std::string problem_with(const std::string& name, const array& result) const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::string> keys_;
};

// The results of the case's op on the executor under test; none if it is not one of these ops.
template <class Real>
results run_core_op(const test_case& c);
template <>
results run_core_op<float>(const test_case& c);
template <>
results run_core_op<double>(const test_case& c);
template <class Real>
results run_convolution_op(const test_case& c);
template <>
results run_convolution_op<float>(const test_case& c);
template <>
results run_convolution_op<double>(const test_case& c);
results run_mask_op(const test_case& c);
results run_speech_op(const test_case& c);
results run_filter_op(const test_case& c);
results run_array_op(const test_case& c);
results run_matrix_op(const test_case& c);
results run_complex_op(const test_case& c);

}  // namespace conformance
