// Colours, and saving them.
#pragma once
#include <stb/stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "pending_file.hpp"

using colour = std::array<unsigned char, 3>;

// From black through purple and orange to pale yellow, as level goes from 0 to 1.
inline colour heat(double level) {
  constexpr colour stops[] = {{0, 0, 6}, {78, 18, 122}, {184, 54, 120}, {250, 136, 96}, {252, 250, 190}};
  const double position = level > 0 ? std::min(level, 1.0) * 4 : 0;
  const int stop = std::min(static_cast<int>(position), 3);
  colour mixed{};
  for (int i = 0; i < 3; ++i)
    mixed[i] = static_cast<unsigned char>(std::lerp(stops[stop][i], stops[stop + 1][i], position - stop));
  return mixed;
}

inline void write_png(const std::filesystem::path& path, const std::vector<colour>& pixels, int width) {
  std::ofstream file{path, std::ios::binary};
  const auto append = [](void* to, void* bytes, int count) {
    static_cast<std::ofstream*>(to)->write(static_cast<char*>(bytes), count);
  };
  const auto height = static_cast<int>(std::ssize(pixels) / width);
  if (!stbi_write_png_to_func(append, &file, width, height, 3, pixels.data(), 0) || !file.flush())
    throw write_error{"the picture could not be saved"};
}
