#include "measure.hpp"

#include <algorithm>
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

timing time_calls(const std::function<void()>& call, int samples) {
  const auto per_call = [&](int calls) {
    const auto batch = [&] {
      for (int i = 0; i < calls; ++i) call();
    };
    return elapsed_microseconds(batch) / calls;
  };
  if (samples == 1) return {per_call(1), 0};  // for a check or a profiler, which want no repeats
  per_call(1);
  const int calls = static_cast<int>(std::clamp(std::ceil(2000 / per_call(1)), 1.0, 200.0));

  // An idle device takes some tens of milliseconds to reach its working clock rate.
  for (double warm = 0; warm < 3000.0 * samples;) warm += calls * per_call(calls);

  std::vector<double> times(static_cast<std::size_t>(samples));
  for (double& time : times) time = per_call(calls);
  std::sort(times.begin(), times.end());
  const double median = times[times.size() / 2];
  return {median, (times[times.size() * 3 / 4] - times[times.size() / 4]) / median};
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
