// Changes the speed of a recording and keeps its pitch. The signal processing is in time_stretch.cpp.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>

#include "common/audio_and_picture.hpp"
#include "common/command_line.hpp"
#include "common/progress_bar.hpp"
#include "common/test_signal.hpp"
#include "denoise/survey.hpp"
#include "time_stretch.hpp"

namespace {

// In the input or the output, over all channels: 1 GiB, or 50 minutes of stereo at 44.1 kHz.
constexpr std::size_t most_samples = 1 << 28;

struct options {
  std::string input, output = "stretched.wav", picture;
  stretch_settings settings;
  bool progress = false;
};

void describe(CLI::App& app, options& chosen) {
  app.add_option("input,-i,--input", chosen.input, "Any file that FFmpeg reads; without one, a tune is made");
  app.add_option("output,-o,--output", chosen.output, "The stretched audio; its extension picks the format")
      ->capture_default_str();
  app.add_option("--picture", chosen.picture, "The two spectrograms; by default the output's name with .png");
  app.add_option("--rate", chosen.settings.rate, "How many times as fast to play; below 1 is slower")
      ->check(real_range(0.01, 100.0, "0.01 to 100"))
      ->capture_default_str();
  app.add_flag("--host", chosen.settings.host_only, "Use the CPU even if there is a GPU");
  app.add_flag("--progress", chosen.progress, "Draw the progress bar even if the errors do not go to a terminal");
}

std::vector<float> samples_of(const recording& sound, const options& chosen) {
  const double most = most_samples * std::fmin(chosen.settings.rate, 1);
  progress_bar bar{"Reading", static_cast<double>(sound.promised_length) * sound.channels, chosen.progress};
  std::vector<float> samples;
  sound.play([&](std::span<const float> block) {
    if (static_cast<double>(samples.size() + block.size()) > most)
      throw std::runtime_error{"the recording is too long: at this rate the limit is " +
                               std::to_string(static_cast<long long>(most / sound.channels / sound.rate)) + " s"};
    samples.insert(samples.end(), block.begin(), block.end());
    bar.advance(static_cast<double>(block.size()));
  });
  return samples;
}

// Plays these samples, and draws a bar meanwhile.
block_source source_of(std::span<const float> samples, int channels, const char* label, bool forced) {
  return [=](const block_sink& sink) {
    progress_bar bar{label, static_cast<double>(samples.size()), forced};
    for (std::span rest = samples; !rest.empty();) {
      const auto count = std::min<std::size_t>(block_length * channels, rest.size());
      sink(rest.first(count));
      rest = rest.subspan(count);
      bar.advance(static_cast<double>(count));
    }
  };
}

void run(const options& chosen) {
  recording sound = chosen.input.empty() ? recording_of(make_tune()) : open_recording(chosen.input);
  const audio_format& format = format_for(chosen.output, sound);
  const audio_and_picture outputs{chosen.input, chosen.output, chosen.picture};

  const std::vector<float> samples = samples_of(sound, chosen);
  const std::int64_t length = std::ssize(samples) / sound.channels;
  const auto new_length = std::max<std::int64_t>(std::llrint(static_cast<double>(length) / chosen.settings.rate), 1);
  const stretch_result result = time_stretch(samples, sound.channels, new_length, chosen.settings);
  if (!std::ranges::all_of(result.samples, [](float sample) { return std::isfinite(sample); }))
    throw std::runtime_error{"the recording is too loud for single precision"};

  sound.promised_length = new_length;
  outputs.audio.write([&](const auto& path) {
    write_audio(path, format, sound, source_of(result.samples, sound.channels, "Writing", chosen.progress));
  });
  const spectrogram before = survey(sound, source_of(samples, sound.channels, "Drawing", chosen.progress));
  const spectrogram after = survey(sound, source_of(result.samples, sound.channels, "Drawing", chosen.progress));
  outputs.picture.write([&](const auto& path) {
    write_picture(path, {"Input", before}, {"Stretched", after}, sound.rate, round_ticks(sound.rate / 2000.0));
  });
  outputs.commit();

  const double duration = static_cast<double>(length) / sound.rate;
  std::printf("Input:    %s, %d Hz, %d channel%s, %lld samples\n",
              chosen.input.empty() ? "a tune" : chosen.input.c_str(), sound.rate, sound.channels,
              sound.channels == 1 ? "" : "s", static_cast<long long>(length));
  std::printf("Output:   %g times as fast, %lld samples\n", chosen.settings.rate, static_cast<long long>(new_length));
  std::printf("Ran on:   %s\n", result.executor.c_str());
  std::printf("Schedule: on a GPU, %s\n", result.schedule.c_str());
  std::printf("Speed:    %.4g s of audio in %.4g ms, %.0f times real time\n", duration, 1000 * result.seconds,
              duration / result.seconds);
  std::printf("Wrote:    %s and %s\n", chosen.output.c_str(), outputs.picture.name().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return run_command("time_stretch",
                     "Changes the speed of a recording and keeps its pitch, with a phase vocoder.\n"
                     "It holds the input and the output in memory, and each may have 2^28 samples over all channels.",
                     argc, argv, describe, run);
}
