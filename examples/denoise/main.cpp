// Removes stationary noise from a recording. The signal processing is in denoise.cpp.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "pending_file.hpp"
#include "picture.hpp"
#include "test_signal.hpp"

namespace {

struct options {
  std::string input, output = "denoised.wav", picture;
  denoise_settings settings;
};

void describe(CLI::App& app, options& chosen) {
  app.add_option("input,-i,--input", chosen.input, "Any file that libsndfile reads; without one, a noisy tune is made");
  app.add_option("output,-o,--output", chosen.output, "The cleaned audio; its extension picks the format")
      ->capture_default_str();
  app.add_option("--picture", chosen.picture,
                 "The before-and-after spectrogram; by default the output's name with .png");
  app.add_option("--strength", chosen.settings.strength, "How many times the estimated noise is subtracted")
      ->check(CLI::Range(0.0, 100.0).description("0 to 100"))
      ->capture_default_str();
  app.add_option("--reduction", chosen.settings.reduction_db, "The most that any bin is turned down, in dB")
      ->check(CLI::Range(0.0, 120.0).description("0 to 120"))
      ->capture_default_str();
  app.add_flag("--host", chosen.settings.host_only, "Use the CPU even if there is a GPU");
}

void run(const options& chosen) {
  const bool made_up = chosen.input.empty();
  const audio noisy = made_up ? with_noise(make_tune()) : read_audio(chosen.input);
  const int format = format_for(chosen.output, noisy);
  const std::string picture_name =
      chosen.picture.empty() ? std::filesystem::path{chosen.output}.replace_extension("png").string() : chosen.picture;
  const pending_file output{chosen.output}, picture{picture_name};
  if (picture.target() == output.target() ||
      (!made_up && picture.target() == std::filesystem::weakly_canonical(chosen.input)))
    throw std::runtime_error{"cannot write " + picture_name + ": the picture would replace the audio"};

  const denoise_result result = denoise(noisy, chosen.settings);
  output.write([&](const auto& path) { write_audio(path, result.cleaned, format); });
  picture.write([&](const auto& path) { write_picture(path, result); });
  output.commit();
  picture.commit();

  std::printf("Input:    %s, %d Hz, %d channel%s, %lld samples\n",
              made_up ? "a tune in white noise" : chosen.input.c_str(), noisy.rate, noisy.channels,
              noisy.channels == 1 ? "" : "s", static_cast<long long>(noisy.length()));
  std::printf("Ran on:   %s\n", result.executor.c_str());
  std::printf("Schedule: on a GPU, %s\n", result.schedule.c_str());
  std::printf("Speed:    %.3g s of audio in %.3g ms, %.0f times real time\n", noisy.seconds(), 1000 * result.seconds,
              noisy.seconds() / result.seconds);
  if (!result.found_noise) std::printf("Note:     too short or too silent to estimate the noise, so it is unchanged\n");
  if (made_up)
    std::printf("SNR:      %.1f dB before, %.1f dB after\n", snr_db(make_tune(), noisy),
                snr_db(make_tune(), result.cleaned));
  std::printf("Wrote:    %s and %s\n", chosen.output.c_str(), picture_name.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app{"Removes stationary noise from a recording by spectral subtraction.", "denoise"};
  options chosen;
  describe(app, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  run(chosen);
} catch (const std::exception& error) {
  std::fprintf(stderr, "denoise: %s\n", error.what());
  return 1;
}
