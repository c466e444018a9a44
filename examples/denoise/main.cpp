// Removes stationary noise from a recording. The signal processing is in denoise.cpp.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "common/audio_and_picture.hpp"
#include "common/command_line.hpp"
#include "common/progress_bar.hpp"
#include "common/test_signal.hpp"
#include "denoise.hpp"
#include "survey.hpp"

namespace {

struct options {
  std::string input, output = "denoised.wav", picture;
  denoise_settings settings;
  bool progress = false;
};

void describe(CLI::App& app, options& chosen) {
  app.add_option("input,-i,--input", chosen.input, "Any file that FFmpeg reads; without one, a noisy tune is made");
  app.add_option("output,-o,--output", chosen.output, "The cleaned audio; its extension picks the format")
      ->capture_default_str();
  app.add_option("--picture", chosen.picture,
                 "The before-and-after spectrogram; by default the output's name with .png");
  using enum denoise_method;
  static const std::map<std::string, denoise_method> methods{
      {"wiener", wiener}, {"subtract", subtract}, {"gate", gate}};
  app.add_option_function<std::string>(
         "--method", [&](const std::string& name) { chosen.settings.method = methods.at(name); },
         "The decision-directed Wiener filter, spectral subtraction or spectral gating")
      ->check(CLI::IsMember{methods})
      ->default_str("wiener");
  app.add_option("--strength", chosen.settings.strength,
                 "What the estimated noise power is multiplied by; by default 1 for wiener and 4 for the others")
      ->check(real_range(0.0, 100.0, "0 to 100"));
  app.add_option("--reduction", chosen.settings.reduction_db, "The most that any bin is turned down, in dB")
      ->check(real_range(0.0, 120.0, "0 to 120"))
      ->capture_default_str();
  app.add_flag("--host", chosen.settings.host_only, "Use the CPU even if there is a GPU");
  app.add_flag("--progress", chosen.progress, "Draw the progress bar even if the errors do not go to a terminal");
}

// The same recording, which draws a bar as it is played.
recording with_progress(recording sound, const char* label, std::int64_t length, bool forced) {
  sound.play = [=, play = sound.play, total = static_cast<double>(length) * sound.channels](const block_sink& sink) {
    progress_bar bar{label, total, forced};
    play([&](std::span<const float> block) {
      sink(block);
      bar.advance(static_cast<double>(block.size()));
    });
  };
  return sound;
}

void print(const denoise_report& report, double duration) {
  std::printf("Ran on:   %s\n", report.executor.c_str());
  std::printf("Schedule: the mask of a block, on a GPU, is %s\n", report.schedule.c_str());
  std::printf("Speed:    %.4g s of audio in %.4g ms, %.0f times real time\n", duration, 1000 * report.seconds,
              duration / report.seconds);
}

void run(const options& chosen) {
  const bool made_up = chosen.input.empty();
  const recording noisy = made_up ? recording_of(make_noisy_tune()) : open_recording(chosen.input);
  const audio_format& format = format_for(chosen.output, noisy);
  const audio_and_picture outputs{chosen.input, chosen.output, chosen.picture};

  // Two passes: one to find the noise, and one to take it out.
  const spectrogram before =
      survey(noisy, with_progress(noisy, "Listening", noisy.promised_length, chosen.progress).play);
  const std::vector<float> noise = estimate_noise(before);
  const bool found_noise = *std::max_element(noise.begin(), noise.end()) > 0;

  denoise_report report;
  std::vector<float> cleaned_tune;
  const auto clean = [&](const block_sink& to_file, const block_sink& to_picture) {
    const auto to_all = [&](std::span<const float> block) {
      to_file(block);
      to_picture(block);
      if (made_up) cleaned_tune.insert(cleaned_tune.end(), block.begin(), block.end());
    };
    if (found_noise)
      report =
          denoise(with_progress(noisy, "Cleaning", before.length, chosen.progress), noise, chosen.settings, to_all);
    else noisy.play(to_all);
  };
  spectrogram after;
  outputs.audio.write([&](const auto& path) {
    write_audio(path, format, noisy, [&](const block_sink& to_file) {
      after = survey(noisy, [&](const block_sink& to_picture) { clean(to_file, to_picture); });
    });
  });
  outputs.picture.write([&](const auto& path) {
    write_picture(path, {"Before", before}, {"After", after}, noisy.rate, round_ticks(noisy.rate / 2000.0));
  });
  outputs.commit();

  std::printf("Input:    %s, %d Hz, %d channel%s, %lld samples\n",
              made_up ? "a tune in white noise" : chosen.input.c_str(), noisy.rate, noisy.channels,
              noisy.channels == 1 ? "" : "s", static_cast<long long>(before.length));
  if (found_noise) print(report, static_cast<double>(before.length) / noisy.rate);
  else std::printf("Note:     too short or too silent to estimate the noise, so it is unchanged\n");
  if (made_up)
    std::printf("SNR:      %.1f dB before, %.1f dB after\n", snr_db(make_tune(), make_noisy_tune()),
                snr_db(make_tune(), cleaned_tune));
  std::printf("Wrote:    %s and %s\n", chosen.output.c_str(), outputs.picture.name().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return run_command("denoise", "Removes stationary noise from a recording of any length.", argc, argv, describe, run);
}
