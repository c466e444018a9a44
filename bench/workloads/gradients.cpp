// Forward and backward passes together, in PyTorch's convention. The result that is checked is the signal's gradient.
#include "mel.hpp"

namespace bench {
namespace {

template <class Length>
auto torch_framing(Length n_fft, int hop, ph::index_t width) {
  return ph::framing{n_fft, {.hop = hop, .window = ph::hann(width), .convention = ph::convention::torch}};
}

ph::shape<2> centred_signals(const sizes& size) { return {size.batch, (size.frames - 1) * size.hop}; }

// passes(length) gives the tied expressions, with length(fixed<N>) for each FFT length. The reference takes those as
// run-time lengths.
template <class Results, class Passes>
void measure_passes(referee& judge, const ph::tensor<float, 2>& gradient, const Results& results, const Passes& passes,
                    double tolerance) {
  const auto fused = [](auto n_fft) { return n_fft; };
  const auto staged = [](ph::index_t n_fft) { return n_fft; };
  const auto with_fused = passes(fused);
  const auto with_staged = passes(staged);
  measure(judge, {.result = array_of(gradient, true),
                  .phasor = [&](float* /*gradient*/) { ph::assign(executor(), results, with_fused); },
                  .plan = costs_of(ph::explain(results, with_fused)),
                  .reference = [&](float* /*gradient*/) { ph::assign(executor(), results, with_staged); },
                  .tolerance = tolerance});
}

void mask_gradient(referee& judge, const sizes& size) {
  const auto x = random_input(judge, "x", centred_signals(size), -1, 1);
  const auto g = random_input(judge, "g", x.shape(), -1, 1);
  const auto gain = random_bins(judge, size, "gain", 0, 1);
  const ph::tensor<float, 2> y{executor(), x.shape()}, at_x{executor(), x.shape()};
  const ph::tensor<float, 3> at_gain{executor(), gain.shape()};
  const auto passes = [&](const auto& length) {
    const auto framing = torch_framing(length(length_of<512>(size)), size.hop, 512);
    const auto masked = [&](const auto& signal, const auto& mask) {
      return ph::istft(ph::stft(signal, framing) * mask, framing);
    };
    const auto [by_x, by_gain] = ph::vjp(masked, g, x, gain);
    return ph::tie(masked(x, gain), by_x, by_gain);
  };
  measure_passes(judge, at_x, ph::tie(y, at_x, at_gain), passes, 1e-5);
}

void log_mel_gradient(referee& judge, const sizes& size) {
  const ph::filterbank mel = mel_input(judge, size);
  const auto x = random_input(judge, "x", centred_signals(size), -1, 1);
  const auto g = random_input(judge, "g", ph::shape{size.batch, size.frames, mel.bands()}, -1, 1);
  const ph::tensor<float, 3> features{executor(), g.shape()};
  const ph::tensor<float, 2> at_x{executor(), x.shape()};
  const auto passes = [&](const auto& length) {
    const auto framing = torch_framing(length(length_of<400>(size)), size.hop, 400);
    const auto formula = [&](const auto& signal) { return log_mel_of(signal, framing, mel); };
    return ph::tie(formula(x), std::get<0>(ph::vjp(formula, g, x)));
  };
  measure_passes(judge, at_x, ph::tie(features, at_x), passes, 1e-4);  // a faint band magnifies its error
}

// The loss joins the items, and the peers are given only the first, so they are all alike.
ph::tensor<float, 2> repeated_signal(referee& judge, const std::string& name, const ph::shape<2>& shape) {
  const std::vector<float> item = uniform(shape[1], -1, 1);
  const ph::tensor<float, 2> signals{executor(), shape};
  for (ph::index_t i = 0; i < shape[0]; ++i)
    copy(signals.data() + i * shape[1], item.data(), item.size() * sizeof(float));
  judge.add_input(name, array_of(signals, true));
  return signals;
}

// The sizes are those of the longest FFT, and only give the signals' length.
void stft_loss_gradient(referee& judge, const sizes& size) {
  const auto x = repeated_signal(judge, "x", centred_signals(size));
  const auto target = repeated_signal(judge, "target", x.shape());
  const ph::tensor<float, 0> loss{executor(), {}};
  const ph::tensor<float, 2> at_x{executor(), x.shape()};
  const auto passes = [&](const auto& length) {
    const ph::multi_resolution_stft_loss distance{torch_framing(length(ph::fixed<1024>), 120, 600),
                                                  torch_framing(length(length_of<2048>(size)), 240, 1200),
                                                  torch_framing(length(ph::fixed<512>), 50, 240)};
    const auto formula = [&](const auto& prediction) { return distance(prediction, target); };
    return ph::tie(formula(x), std::get<0>(ph::grad(formula, x)));
  };
  measure_passes(judge, at_x, ph::tie(loss, at_x), passes, 1e-2);  // the sign of a near tie may differ
}

const workload gradients[] = {
    {"mask_gradient_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, mask_gradient},
    {"log_mel_gradient_400", {.n_fft = 400, .hop = 160, .batch = 128, .frames = 3000}, log_mel_gradient},
    {"stft_loss_gradient", {.n_fft = 2048, .hop = 240, .batch = 128, .frames = 201}, stft_loss_gradient},
};

}  // namespace
}  // namespace bench
