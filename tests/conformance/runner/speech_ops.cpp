// Mel features, presets, Griffin-Lim and CTC, as public calls. Built for each executor, in single precision.
#include <phasor/dsp/ctc.hpp>

#include "tensors.hpp"

namespace conformance {
namespace {

ph::tensor<index_t, 1> lengths(const array& from) { return uploaded<index_t>(from, ph::shape{from.shape.back()}); }

// [bands, bins], by sending each bin through alone.
array mel_filterbank(const test_case& c) {
  const ph::filterbank bank = mel_of(c);
  const auto bins = ph::iota(bank.bins());
  const ph::tensor<real, 3> identity{ex, {1, bank.bins(), bank.bins()}};
  ph::assign(ex, identity, ph::unsqueeze<-1>(bins) == bins);
  return downloaded(ph::permute<0, 2, 1>(bank(identity)), {bank.bands(), bank.bins()});
}

ph::tensor<real, 3> mel_spectrogram(const test_case& c, const array& x) {
  return with_length<400, 512, 1024>(c, [&](auto n_fft) {
    const auto spectrum = ph::stft(signals(x), ph::framing{n_fft, framing_of(c)});
    return ph::evaluate(ex, mel_of(c)(ph::pow(ph::abs(spectrum), c.number("power"))));
  });
}

array mfcc(const test_case& c) {
  const array x = c.input("x");
  const auto mel = mel_spectrogram(c, x);
  const index_t count = c.integer("n_mfcc");
  if (c.is("convention", "librosa")) return unbatched(ph::mfcc(mel, count, c.number("top_db")), x, 1);
  if (c.is("convention", "tensorflow"))
    return unbatched(ph::dct(ph::log(mel + c.number("log_offset")), count) / std::sqrt(2 * mel.extent(-1)), x, 1);

  // torchaudio takes the peak of the whole batch, as if it were one item.
  extents shape = x.shape;
  shape.back() = mel.extent(1);
  shape.push_back(count);
  return downloaded(
      ph::mfcc(ph::reshape(mel, ph::shape{1, mel.extent(0) * mel.extent(1), mel.extent(2)}), count, c.number("top_db")),
      shape);
}

array whisper_log_mel(const test_case& c) {
  const array x = c.input("x");
  return unbatched(ph::whisper_log_mel{c.integer("n_mels")}(ph::pad(signals(x), 0, c.integer("padding"))), x, 1);
}

results asr_features(const test_case& c) {
  const array x = c.input("x");
  const auto [features, frames] = ph::keras_ctc_features{}(ph::ragged{signals(x), lengths(c.input("lengths"))});
  return {{"features", unbatched(features, x, 1)}, {"frames", unbatched(frames, x, 1)}};
}

array kaldi_fbank(const test_case& c) {
  const array x = c.input("x");
  const index_t width = c.integer("win_length");
  const ph::kaldi_fbank fbank{{c.number("sample_rate"), c.integer("n_mels"), c.number("fmin"), c.number("fmax"),
                               c.integer("hop"),
                               c.is("window", "povey") ? ph::povey(width) : ph::hamming(width, ph::symmetry::symmetric),
                               c.number("preemphasis"), c.is("remove_dc", "true"), c.is("snip_edges", "true")}};
  return unbatched(fbank(signals(x)), x, 1);
}

array griffin_lim(const test_case& c) {
  array magnitude = c.input("mag"), phase = c.input("phase");
  const extents batch = match_batches(magnitude, 2, phase, 2);
  const ph::griffin_lim_options options{c.integer("n_iter"), c.number("momentum"), length_of(c)};
  return with_length<400, 512, 2048>(c, [&](auto n_fft) {
    const ph::framing framing{n_fft, framing_of(c)};
    return unbatched(ph::griffin_lim(ex, framed<real>(magnitude), framed<real>(phase), framing, options), batch);
  });
}

results ctc_loss(const test_case& c) {
  const array scores = c.input("logits"), targets = c.input("labels");
  const ph::ragged logits{framed<real>(scores), lengths(c.input("logit_lengths"))};
  const ph::ragged labels{uploaded<index_t>(targets, ph::shape{targets.shape[0], targets.shape[1]}),
                          lengths(c.input("label_lengths"))};
  const ph::ctc_options options{c.integer("blank"), c.is("zero_infinity", "true")};
  const ph::tensor<real, 1> loss{ex, logits.lengths.shape()};
  if (!c.is("gradient", "true")) {
    ph::ctc_loss(ex, loss, logits, labels, options);
    return {{"loss", downloaded(loss, {loss.size()})}};
  }
  const ph::tensor<real, 3> gradient{ex, logits.values.shape()};
  ph::ctc_loss_and_gradient(ex, ph::tie(loss, gradient), logits, labels, options);
  return {{"loss", downloaded(loss, {loss.size()})}, {"grad_logits", downloaded(gradient, scores.shape)}};
}

}  // namespace

results run_speech_op(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "mel_filterbank") return {{"", mel_filterbank(c)}};
  if (op == "mel_spectrogram") return {{"", unbatched(mel_spectrogram(c, c.input("x")), c.input("x"), 1)}};
  if (op == "mfcc") return {{"", mfcc(c)}};
  if (op == "whisper_log_mel") return {{"", whisper_log_mel(c)}};
  if (op == "asr_features") return asr_features(c);
  if (op == "kaldi_fbank") return {{"", kaldi_fbank(c)}};
  if (op == "griffin_lim") return {{"", griffin_lim(c)}};
  if (op == "ctc_loss") return ctc_loss(c);
  return {};
}

}  // namespace conformance
