// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "time_stretch.hpp"

#include <chrono>
#include <phasor/phasor.hpp>

#include "common/executor_choice.hpp"

namespace ph = phasor;

stretch_result time_stretch(const std::vector<float>& interleaved, int channels, std::int64_t length,
                            const stretch_settings& settings) {
  // As in librosa.effects.time_stretch.
  const ph::framing framing{ph::fixed<2048>, {.hop = 512}};
  const auto heard = ph::host_view(interleaved.data(), {channels, std::ssize(interleaved) / channels}, {1, channels});

  return on_best_executor(settings.host_only, [&](const auto& ex, const std::string& name) {
    const auto start = std::chrono::steady_clock::now();
    const auto x = ph::evaluate(ex, heard);
    const auto y = ph::istft(ph::phase_vocoder(ph::stft(x, framing), settings.rate, framing), framing, length);
    const auto interleaved_y = ph::permute<1, 0>(y);

    stretch_result result{ph::to_vector(ex, interleaved_y), name, {}};
    result.seconds = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    result.schedule = to_string(ph::explain(interleaved_y));
    return result;
  });
}
