// Takes a recording to a mel spectrogram and back. The signal processing is in vocoder.cpp.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "common/audio_and_picture.hpp"
#include "common/command_line.hpp"
#include "common/test_signal.hpp"
#include "vocoder.hpp"

namespace {

struct options {
  std::string input, output = "vocoded.wav", picture;
  vocoder_settings settings;
};

void describe(CLI::App& app, options& chosen) {
  app.add_option("input,-i,--input", chosen.input, "Any file that FFmpeg reads; without one, a tune is made");
  app.add_option("output,-o,--output", chosen.output, "The rebuilt audio; its extension picks the format")
      ->capture_default_str();
  app.add_option("--picture", chosen.picture, "The two mel spectrograms; by default the output's name with .png");
  app.add_option("--iterations", chosen.settings.iterations, "Of Griffin-Lim; 0 leaves the random phases")
      ->check(CLI::Range(0, 1000000).description("0 to 1000000"))
      ->capture_default_str();
  app.add_option("--momentum", chosen.settings.momentum, "0 is the original algorithm, which converges more slowly")
      ->check(real_range(0.0, 1.0, "0 to 1"))
      ->capture_default_str();
  app.add_option("--seed", chosen.settings.seed, "Of the first phases")->capture_default_str();
  app.add_flag("--host", chosen.settings.host_only, "Use the CPU even if there is a GPU");
  app.add_flag("--progress", chosen.settings.progress,
               "Draw the progress bar even if the errors do not go to a terminal");
}

void print(const vocoder_result& result, int iterations, double duration) {
  std::printf("Mel:      %lld frames of %lld bands\n", static_cast<long long>(result.heard.frames()),
              static_cast<long long>(result.heard.bins));
  std::printf("Ran on:   %s\n", result.executor.c_str());
  std::printf("Schedule: an iteration, on a GPU, is %s\n", result.schedule.c_str());
  std::printf("Speed:    %d iterations on %.4g s of audio in %.0f ms\n", iterations, duration, 1000 * result.seconds);
  std::printf("Error:    spectral convergence %.3f from random phases, %.3f at the end\n", result.first_error,
              result.last_error);
}

void run(const options& chosen) {
  const recording sound = chosen.input.empty() ? recording_of(make_tune()) : open_recording(chosen.input);
  const audio_format& format = format_for(chosen.output, sound);
  const audio_and_picture outputs{chosen.input, chosen.output, chosen.picture};

  std::vector<float> samples;
  sound.play([&](std::span<const float> block) { samples.insert(samples.end(), block.begin(), block.end()); });
  const vocoder_result result = vocode(samples, sound.channels, sound.rate, chosen.settings);

  outputs.audio.write([&](const auto& path) {
    write_audio(path, format, sound, [&](const block_sink& sink) { sink(result.samples); });
  });
  outputs.picture.write([&](const auto& path) {
    write_picture(path, {"Mel spectrogram of the input", result.heard}, {"And of the rebuilt audio", result.rebuilt},
                  sound.rate, result.kilohertz);
  });
  outputs.commit();

  std::printf("Input:    %s, %d Hz, %d channel%s, %lld samples\n",
              chosen.input.empty() ? "a tune" : chosen.input.c_str(), sound.rate, sound.channels,
              sound.channels == 1 ? "" : "s", static_cast<long long>(result.heard.length));
  print(result, chosen.settings.iterations, static_cast<double>(result.heard.length) / sound.rate);
  std::printf("Wrote:    %s and %s\n", chosen.output.c_str(), outputs.picture.name().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return run_command("vocoder",
                     "Takes a recording to Tacotron 2's mel spectrogram, and back by Griffin-Lim.\n"
                     "It keeps the sample rate, and holds the whole recording in memory.",
                     argc, argv, describe, run);
}
