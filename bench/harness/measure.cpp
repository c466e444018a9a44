#include "measure.hpp"

#include <cmath>
#include <random>

namespace bench {

std::vector<float> uniform(std::size_t count, float low, float high) {
  static std::mt19937 bits;
  std::vector<float> values(count);
  for (float& value : values) value = low + (high - low) * static_cast<float>(bits() >> 8) * 0x1p-24F;
  return values;
}

double relative_error(const std::vector<float>& actual, const std::vector<float>& expected) {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double wanted = expected[i], difference = actual[i] - wanted;
    error += difference * difference;
    size += wanted * wanted;
  }
  return std::sqrt(error / size);
}

double copied_bytes_per_microsecond(int samples) {
  const std::vector<float> block = uniform(std::size_t{1} << 20, -1, 1);
  const std::size_t count = block.size() * (platform().is_gpu ? 256 : 64), bytes = count * sizeof(float);
  const buffer<float> from(count), to(count);
  for (std::size_t i = 0; i < count; i += block.size())
    copy(from.data() + i, block.data(), block.size() * sizeof(float));
  return 2.0 * static_cast<double>(bytes) /
         time_calls([&] { copy(to.data(), from.data(), bytes); }, samples).microseconds;
}

}  // namespace bench
