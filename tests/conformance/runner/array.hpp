// Arrays as NumPy stores them in .npy files: little-endian and in C order.
#pragma once
#include <filesystem>
#include <phasor/core/complex.hpp>
#include <vector>

namespace conformance {

// Every supported element type converts to complex double and back without loss, as long as integers are small.
struct array {
  std::vector<phasor::index_t> shape;
  std::vector<phasor::complex<double>> values;
  bool is_complex = false, is_double = false, is_integer = false;
};

array read_npy(const std::filesystem::path& path);
void write_npy(const std::filesystem::path& path, const array& from);

}  // namespace conformance
