#include "array.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace conformance {
namespace {

constexpr std::string_view magic{"\x93NUMPY\x01\x00", 8};

std::string type_code(const array& a) {
  if (a.is_integer) return "'<i8'";
  return a.is_complex ? (a.is_double ? "'<c16'" : "'<c8'") : (a.is_double ? "'<f8'" : "'<f4'");
}

template <class Real>
double read_part(std::istream& file) {
  Real part = 0;
  file.read(reinterpret_cast<char*>(&part), sizeof part);
  return static_cast<double>(part);
}

template <class Real>
void write_part(std::ostream& file, double value) {
  const auto part = static_cast<Real>(value);
  file.write(reinterpret_cast<const char*>(&part), sizeof part);
}

}  // namespace

array read_npy(const std::filesystem::path& path) {
  const auto require = [&](bool condition, const char* problem) {
    if (!condition) throw std::runtime_error{path.string() + " " + problem};
  };
  std::ifstream file{path, std::ios::binary};
  require(file.is_open(), "cannot be opened");
  std::string header(magic.size() + 2, '\0');
  file.read(header.data(), std::ssize(header));
  require(header.starts_with(magic), "is not a version 1 .npy file");
  header.resize(static_cast<unsigned char>(header[8]) + 256U * static_cast<unsigned char>(header[9]));
  file.read(header.data(), std::ssize(header));

  const auto has = [&](const std::string& text) { return header.find(text) != std::string::npos; };
  array result{{}, {}, has("'<c"), has("'<f8'") || has("'<c16'"), has("'<i8'")};
  require(has(type_code(result)) && has("'fortran_order': False") && has("("),
          "does not hold floats or 64-bit integers in C order");
  std::istringstream list{header.substr(header.find('(') + 1)};
  phasor::index_t count = 1;
  for (phasor::index_t extent = 0; list >> extent; list.ignore()) count *= result.shape.emplace_back(extent);

  const auto read = result.is_integer  ? read_part<std::int64_t>
                    : result.is_double ? read_part<double>
                                       : read_part<float>;
  for (phasor::index_t i = 0; i < count && file; ++i) {
    const double re = read(file), im = result.is_complex ? read(file) : 0;
    result.values.emplace_back(re, im);
  }
  require(file.good(), "is cut short");
  return result;
}

void write_npy(const std::filesystem::path& path, const array& from) {
  std::string header = "{'descr': " + type_code(from) + ", 'fortran_order': False, 'shape': (";
  for (const phasor::index_t extent : from.shape) header += std::to_string(extent) + ",";
  header += "), }";
  header.append(63 - (magic.size() + 2 + header.size()) % 64, ' ').push_back('\n');

  std::ofstream file{path, std::ios::binary};
  file << magic << static_cast<char>(header.size() % 256) << static_cast<char>(header.size() / 256) << header;
  const auto write = from.is_integer  ? write_part<std::int64_t>
                     : from.is_double ? write_part<double>
                                      : write_part<float>;
  for (const auto& value : from.values) {
    write(file, value.re);
    if (from.is_complex) write(file, value.im);
  }
  if (!file.flush()) throw std::runtime_error{path.string() + " cannot be written"};
}

}  // namespace conformance
