// Trains a spectral mask to take a noise out of a recording. The model and its training are in training.cpp.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "common/audio_and_picture.hpp"
#include "common/command_line.hpp"
#include "common/test_signal.hpp"
#include "denoise/survey.hpp"
#include "training.hpp"

namespace {

// The most is 25 minutes at 44.1 kHz.
constexpr std::size_t least_samples = 4096, most_samples = 1 << 26;

struct options {
  std::string input, noise, output = "trained.wav", picture;
  double snr_db = 5;
  training_settings settings;
};

void describe(CLI::App& app, options& chosen) {
  app.add_option("input,-i,--input", chosen.input, "A clean recording that FFmpeg reads; without one, a tune is made");
  app.add_option("output,-o,--output", chosen.output, "The noisy recording, cleaned; its extension picks the format")
      ->capture_default_str();
  app.add_option("--noise", chosen.noise, "A recording of noise at the same rate; without one, hiss and hum are made");
  app.add_option("--snr", chosen.snr_db, "The signal-to-noise ratio of the mixture, in dB")
      ->check(real_range(-40, 60, "-40 to 60"))
      ->capture_default_str();
  app.add_option("--picture", chosen.picture, "The spectrograms and the loss; by default the output's name with .png");
  app.add_option("--steps", chosen.settings.steps, "How many excerpts to train on")
      ->check(CLI::Range(1, 10000000).description("1 to 10000000"))
      ->capture_default_str();
  app.add_option("--learning-rate", chosen.settings.learning_rate, "The step size of the Adam optimiser")
      ->check(real_range(0, 10, "0 to 10"))
      ->capture_default_str();
  app.add_flag("--host", chosen.settings.host_only, "Use the CPU even if there is a GPU");
  app.add_flag("--progress", chosen.settings.progress,
               "Draw the progress bar even if the errors do not go to a terminal");
}

double power_of(const std::vector<float>& samples) {
  const auto square = [](double sample) { return sample * sample; };
  return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus{}, square) /
         static_cast<double>(samples.size());
}

// The mean of the channels.
std::vector<float> mono_samples(const recording& sound, const std::string& name) {
  const auto refusal = [&](const std::string& cause) {
    return std::runtime_error{"cannot use " + name + ": " + cause};
  };
  std::vector<float> samples;
  sound.play([&](std::span<const float> block) {
    for (auto frame = block.begin(); frame != block.end(); frame += sound.channels)
      samples.push_back(static_cast<float>(std::accumulate(frame, frame + sound.channels, 0.0) / sound.channels));
    if (samples.size() > most_samples) throw refusal("it has more than " + std::to_string(most_samples) + " samples");
  });
  if (samples.size() < least_samples) throw refusal("it has fewer than " + std::to_string(least_samples) + " samples");
  const double power = power_of(samples);
  if (power < 1e-20) throw refusal("it is silent");
  if (power > 1e20) throw refusal("it is too loud for single precision");
  return samples;
}

std::vector<float> hiss_and_hum(std::size_t length, int rate) {
  std::mt19937 engine{1};
  std::normal_distribution<float> hiss;
  std::vector<float> noise(length);
  for (std::size_t i = 0; i < length; ++i)
    noise[i] = hiss(engine) + (std::fmod(100.0 * static_cast<double>(i) / rate, 1) < 0.5 ? 0.7F : -0.7F);
  return noise;
}

// As long as the clean sound, and at the chosen level.
std::vector<float> noise_for(const std::vector<float>& clean, int rate, const options& chosen) {
  const std::vector<float> source = [&] {
    if (chosen.noise.empty()) return hiss_and_hum(clean.size(), rate);
    const recording sound = open_recording(chosen.noise);
    if (sound.rate != rate)
      throw std::runtime_error{"the noise is at " + std::to_string(sound.rate) + " Hz, but the input is at " +
                               std::to_string(rate) + " Hz"};
    return mono_samples(sound, chosen.noise);
  }();
  std::vector<float> noise(clean.size());
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = source[i % source.size()];
  const double gain = std::sqrt(power_of(clean) / power_of(noise)) * std::pow(10, -chosen.snr_db / 20);
  if (!std::isfinite(gain)) throw std::runtime_error{"the noise is silent for as long as the input lasts"};
  for (float& sample : noise) sample *= static_cast<float>(gain);
  return noise;
}

void run(const options& chosen) {
  const std::string name = chosen.input.empty() ? "a tune" : chosen.input;
  const recording input = chosen.input.empty() ? recording_of(make_tune()) : open_recording(chosen.input);
  recording mono{input.rate, 1, input.encoding, input.promised_length, {}};
  const audio_format& format = format_for(chosen.output, mono);
  const audio_and_picture outputs{chosen.input, chosen.output, chosen.picture};
  if (std::error_code missing; equivalent(outputs.picture.target(), chosen.noise, missing))
    throw std::runtime_error{"cannot write " + outputs.picture.name().string() +
                             ": the picture would replace the noise"};

  const std::vector<float> clean = mono_samples(input, name), noise = noise_for(clean, input.rate, chosen);
  std::vector<float> noisy(clean.size());
  std::ranges::transform(clean, noise, noisy.begin(), std::plus{});
  const std::int64_t seen = std::ssize(clean) * 3 / 4;
  const training_result result = train(clean, noise, seen, chosen.settings);

  const block_source cleaned = recording_of(result.cleaned).play;
  outputs.audio.write([&](const auto& path) { write_audio(path, format, mono, cleaned); });
  outputs.picture.write([&](const auto& path) {
    write_picture(path, {"Noisy", survey(mono, recording_of(noisy).play)}, {"Masked", survey(mono, cleaned)}, mono.rate,
                  round_ticks(mono.rate / 2000.0), {"Loss at each step, relative to the noise", result.losses});
  });
  outputs.commit();

  const auto unseen = [&](const std::vector<float>& all) { return std::vector(all.begin() + seen, all.end()); };
  std::printf("Input:    %s, %d Hz, %zu samples\n", name.c_str(), mono.rate, clean.size());
  std::printf("Ran on:   %s\n", result.executor.c_str());
  std::printf("Schedule: the gradient at the biases, on a GPU, is %s\n", result.schedule.c_str());
  std::printf("Speed:    %.3g ms a step\n", 1000 * result.seconds / static_cast<double>(chosen.settings.steps));
  std::printf("SNR:      %.1f dB before, %.1f dB after, in the last quarter, which was not trained on\n",
              snr_db(unseen(clean), unseen(noisy)), snr_db(unseen(clean), unseen(result.cleaned)));
  std::printf("Wrote:    %s and %s\n", chosen.output.c_str(), outputs.picture.name().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return run_command("train_mask",
                     "Mixes a recording with noise, and trains a spectral mask to take the noise out.\n"
                     "It works on the mean of the channels, which may have 4096 to 2^26 samples.",
                     argc, argv, describe, run);
}
