// Host memory whose size a caller chooses: an absurd size is refused before any work, and a shortage is out_of_memory.
#pragma once
#include <new>
#include <phasor/core/config.hpp>
#include <phasor/core/error.hpp>
#include <vector>

namespace phasor::detail {

// The most values in a table that the host computes, such as a window, a matrix or the twiddles of an FFT.
inline constexpr index_t max_table_size = index_t{1} << 30;

// rows * columns, for sizes that are not negative.
inline index_t table_size(const char* operation, index_t rows, index_t columns = 1) {
  if (columns != 0 && rows > max_table_size / columns)
    fail<shape_error>({operation, ": a table of ", rows, columns == 1 ? "" : message({" * ", columns}),
                       " values is over the limit of ", max_table_size});
  return rows * columns;
}

// make(), which allocates `count` values.
template <class Make>
auto allocating(const char* operation, index_t count, const Make& make) {
  try {
    return make();
  } catch (const std::bad_alloc&) {
    fail<out_of_memory>({operation, ": out of host memory: could not allocate ", count, " values"});
  }
}

template <class T>
std::vector<T> zeroed_vector(const char* operation, index_t count) {
  return allocating(operation, count, [&] { return std::vector<T>(static_cast<std::size_t>(count)); });
}

[[gnu::cold]] inline std::vector<double> zeroed_table(const char* operation, index_t rows, index_t columns = 1) {
  return zeroed_vector<double>(operation, table_size(operation, rows, columns));
}

[[gnu::cold]] inline std::vector<double> copied_table(const char* operation, const std::vector<double>& values) {
  return allocating(operation, static_cast<index_t>(values.size()), [&] { return values; });
}

}  // namespace phasor::detail
