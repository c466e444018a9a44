// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "denoise.hpp"

#include <chrono>
#include <cmath>
#include <phasor/phasor.hpp>

#include "common/executor_choice.hpp"
#include "survey.hpp"

namespace {

namespace ph = phasor;

template <class Executor, ph::index_t N>
class denoiser {
 public:
  denoiser(const Executor& ex, const ph::framing<N>& framing, const recording& noisy, const std::vector<float>& noise,
           const denoise_settings& settings, const block_sink& cleaned)
      : ex_{ex},
        channels_{noisy.channels},
        method_{settings.method},
        floor_{std::pow(10.0, -settings.reduction_db / 20)},
        noise_{ph::evaluate(ex, ph::view(noise, {channels_, 1, framing.bins()}))},
        state_{ex, noise_.shape()},
        out_{ex, {block_length + framing.n_fft(), channels_}},
        analysis_{ex, framing, ph::shape{channels_}, block_length},
        synthesis_{ex, framing, ph::shape{channels_}, framing.frames(block_length)},
        framing_{framing},
        cleaned_{cleaned} {
    ph::assign(ex, noise_, noise_ * settings.strength.value_or(method_ == denoise_method::wiener ? 1.0F : 4.0F));
    ph::assign(ex, state_, 0.0F);
  }

  void push(std::span<const float> block) {
    resumed_ = clock::now();
    const ph::index_t length = std::ssize(block) / channels_;
    owed_ += length;
    give_out(masked(analysis_.push(ph::host_view(block.data(), {channels_, length}, {1, channels_}))));
  }

  denoise_report finish() {
    resumed_ = clock::now();
    give_out(masked(analysis_.flush()));
    give_out(synthesis_.flush(owed_));
    return report_;
  }

 private:
  using clock = std::chrono::steady_clock;

  template <class Spectrum>
  auto masked(const Spectrum& spectrum) {
    const auto with_state = [&](const auto& mask) {
      note_schedule(spectrum * mask.values);
      return synthesis_.push(spectrum * mask.values, state_, mask.state);
    };
    if (method_ == denoise_method::wiener)
      return with_state(ph::wiener_mask(spectrum, noise_, {.smoothing = 0.96, .floor = floor_}, state_));
    if (method_ == denoise_method::gate) return with_state(ph::gate_mask(spectrum, noise_, {.floor = floor_}, state_));

    const auto subtracted =
        ph::let(spectrum, [&](const auto& X) { return X * ph::subtraction_mask(X, noise_, {.floor = floor_}); });
    note_schedule(subtracted);
    return synthesis_.push(subtracted);
  }

  template <class Spectrum>
  void note_schedule(const Spectrum& spectrum) {
    if (report_.schedule.empty() && spectrum.size() > 0)
      report_.schedule = to_string(ph::explain(ph::istft(spectrum, framing_, 1)));
  }

  template <class Samples>
  void give_out(const Samples& samples) {
    const ph::index_t length = samples.extent(1);
    ph::assign(ex_, ph::slice<0>(out_, 0, length), ph::permute<1, 0>(samples));
    const std::vector<float> interleaved = ph::to_vector(ex_, out_);
    owed_ -= length;
    report_.seconds += std::chrono::duration<double>{clock::now() - resumed_}.count();
    cleaned_(std::span{interleaved}.first(length * channels_));
    resumed_ = clock::now();
  }

  Executor ex_;
  ph::index_t channels_;
  denoise_method method_;
  double floor_;
  ph::tensor<float, 3> noise_, state_;
  ph::tensor<float, 2> out_;
  ph::stft_stream<Executor, N, 1> analysis_;
  ph::istft_stream<Executor, N, 1> synthesis_;
  ph::framing<N> framing_;
  const block_sink& cleaned_;
  ph::index_t owed_ = 0;  // samples taken in and not yet given out
  clock::time_point resumed_;
  denoise_report report_;
};

}  // namespace

denoise_report denoise(const recording& noisy, const std::vector<float>& noise, const denoise_settings& settings,
                       const block_sink& cleaned) {
  return ph::with_fixed<512, 2048>(frame_length(noisy.rate), [&](auto n_fft) {
    return on_best_executor(settings.host_only, [&](const auto& ex, const std::string& name) {
      denoiser stream{ex, ph::framing{n_fft, {.hop = n_fft / 4}}, noisy, noise, settings, cleaned};
      noisy.play([&](std::span<const float> block) { stream.push(block); });
      denoise_report report = stream.finish();
      report.executor = name;
      return report;
    });
  });
}
