// Steps a neural field and draws it. The simulation is in field.cpp.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "common/command_line.hpp"
#include "common/png.hpp"
#include "field.hpp"

namespace {

std::vector<colour> painted(const std::vector<float>& values) {
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  std::vector<colour> pixels;
  pixels.reserve(values.size());
  for (const float value : values) pixels.push_back(heat((value - *least) / (*most - *least)));
  return pixels;
}

void run(const field_settings& settings, const std::string& output) {
  const pending_file picture{output};
  const field_result result = simulate(settings);
  picture.write([&](const auto& path) { write_png(path, painted(result.potential), static_cast<int>(result.size)); });
  picture.commit();

  const auto size = static_cast<long long>(result.size), steps = static_cast<long long>(result.steps);
  std::printf("Field:      %lld x %lld, %lld steps on %s\n", size, size, steps, result.executor.c_str());
  std::printf("Schedule:   on a GPU, with a %s size, %s\n", result.is_fixed ? "fixed" : "run-time",
              result.schedule.c_str());
  std::printf("Speed:      %.1f microseconds a step\n", 1e6 * result.seconds / static_cast<double>(steps));
  std::printf("First step: %s\nLast step:  %s\n", result.first_memory.c_str(), result.last_memory.c_str());
  std::printf("Wrote:      %s\n", output.c_str());
}

struct options {
  std::string output = "field.png";
  field_settings settings;
};

void describe(CLI::App& app, options& chosen) {
  app.add_option("output,-o,--output", chosen.output, "The PNG of the last step")->capture_default_str();
  app.add_option("--size", chosen.settings.size, "Cells on a side; by default 1024 on a GPU and 256 on the host")
      ->check(CLI::Range(2, 16384).description("2 to 16384"));
  app.add_option("--steps", chosen.settings.steps, "By default 20000 on a GPU and 1000 on the host")
      ->check(CLI::Range(1, 1000000000).description("1 or more"));
  app.add_option("--seed", chosen.settings.seed, "Of the noise that the field starts from")->capture_default_str();
  app.add_flag("--host", chosen.settings.host_only, "Use the CPU even if there is a GPU");
  app.add_flag("--progress", chosen.settings.progress,
               "Draw the progress bar even if the errors do not go to a terminal");
}

}  // namespace

int main(int argc, char** argv) {
  return run_command("neural_field", "Steps a neural field by FFT convolution, and draws it.", argc, argv, describe,
                     [](const options& chosen) { run(chosen.settings, chosen.output); });
}
