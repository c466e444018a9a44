#include "case.hpp"

#include <algorithm>
#include <fstream>
#include <phasor/core/complex_math.hpp>
#include <sstream>

namespace conformance {
namespace {

bool is_nan(phasor::complex<double> value) { return std::isnan(value.re) || std::isnan(value.im); }

}  // namespace

test_case::test_case(std::filesystem::path folder) : folder_{std::move(folder)} {
  std::ifstream file{folder_ / "case.txt"};
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (const auto equals = line.find('='); equals != std::string::npos)
      keys_[line.substr(0, equals)] = line.substr(equals + 1);
  }
}

const std::string& test_case::text(const std::string& key) const {
  if (!keys_.contains(key)) throw std::runtime_error{"case.txt has no key " + key};
  return keys_.at(key);
}

std::vector<phasor::index_t> test_case::integers(const std::string& key) const {
  std::vector<phasor::index_t> values;
  std::istringstream list{text(key)};
  for (std::string value; std::getline(list, value, ',');) values.push_back(std::stoll(value));
  return values;
}

std::string test_case::problem_with(const std::string& name, const array& result) const {
  if (!exists(folder_ / (file_stem("expected", name) + ".npy"))) return {};
  const array expected = input(file_stem("expected", name));
  if (result.shape != expected.shape) return "the shape differs";
  if (result.is_complex != expected.is_complex || result.is_integer != expected.is_integer)
    return "the kind of element differs";
  double error = 0, size = 0, largest_error = 0, peak = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (is_nan(expected.values[i]) != is_nan(result.values[i]))
      return "element " + std::to_string(i) + " is NaN on one side only";
    if (is_nan(expected.values[i])) continue;
    if (expected.is_integer || std::isinf(expected.values[i].re)) {
      if (result.values[i] != expected.values[i]) return "element " + std::to_string(i) + " differs";
      continue;
    }
    const auto difference = result.values[i] - expected.values[i];
    error += abs2(difference);
    size += abs2(expected.values[i]);
    largest_error = std::max(largest_error, abs(difference));
    peak = std::max(peak, abs(expected.values[i]));
  }
  const double rel_l2 = std::sqrt(error / (size > 0 ? size : 1)), max_rel = largest_error / (peak > 0 ? peak : 1);
  if (rel_l2 <= number("rel_l2") && max_rel <= number("max_rel")) return {};
  std::ostringstream problem;
  problem << "rel_l2 " << rel_l2 << " (limit " << text("rel_l2") << "), max_rel " << max_rel << " (limit "
          << text("max_rel") << ")";
  return problem.str();
}

}  // namespace conformance
