// The loss and its gradient, for 32 classes and a label to every five frames.
#include <phasor/dsp/ctc.hpp>

#include "../../tests/support/ctc_reference.hpp"
#include "harness/trial.hpp"

namespace bench {
namespace {

template <int Rank>
ph::tensor<int, Rank> uploaded(const std::vector<int>& values, const ph::shape<Rank>& shape) {
  const ph::tensor<int, Rank> there{executor(), shape};
  copy(there.data(), values.data(), values.size() * sizeof(int));
  return there;
}

// CTC has no cuFFT baseline, so its result is checked against the tests' reference. The blank is class 0.
std::vector<float> ctc_gradient(const std::vector<float>& logits, const std::vector<int>& labels, int batch,
                                int classes) {
  const std::size_t each = logits.size() / batch;
  const auto length = static_cast<std::ptrdiff_t>(labels.size() / batch);
  std::vector<float> gradient;
  for (int item = 0; item < batch; ++item) {
    const auto first = labels.begin() + item * length;
    ctc_reference::lattice one{static_cast<int>(each / classes), classes, 0, {first, first + length}, {}};
    // Each frame's probabilities sum to `classes`, which changes no share and keeps long lattices within range.
    for (const float* row = &logits[item * each]; one.softmax.size() < each; row += classes) {
      long double sum = 0;
      for (int c = 0; c < classes; ++c) sum += expl(row[c]);
      for (int c = 0; c < classes; ++c) one.softmax.push_back(classes * expl(row[c]) / sum);
    }
    ctc_reference::exact_row through(each);
    const long double total = ctc_reference::forward_backward(one, through);
    for (std::size_t i = 0; i < each; ++i)
      gradient.push_back(static_cast<float>(one.softmax[i] / classes - through[i] / total));
  }
  return gradient;
}

void ctc_loss(referee& judge, const sizes& size) {
  constexpr int classes = 32;
  const int length = (size.frames + 4) / 5;
  const auto logits = random_input(judge, "logits", ph::shape{size.batch, size.frames, classes}, -3, 3);
  const auto drawn = random_input(judge, "labels", ph::shape{size.batch, length}, 1, classes - 0.001F);
  const std::vector<float> unrounded = download(drawn.data(), drawn.size());
  const std::vector<int> labels(unrounded.begin(), unrounded.end());

  const auto each = [&](int count) { return uploaded(std::vector<int>(size.batch, count), ph::shape{size.batch}); };
  const ph::ragged inputs{logits, each(size.frames)};
  const ph::ragged targets{uploaded(labels, drawn.shape()), each(length)};
  const ph::tensor<float, 1> loss{executor(), {size.batch}};
  const ph::tensor<float, 3> gradient{executor(), logits.shape()};

  const auto by_reference = [&](float* result) {
    const std::vector<float> slopes = ctc_gradient(download(logits.data(), logits.size()), labels, size.batch, classes);
    copy(result, slopes.data(), slopes.size() * sizeof(float));
  };
  contest entries{
      .result = array_of(gradient, true),
      .phasor =
          [&](float* /*gradient*/) { ph::ctc_loss_and_gradient(executor(), ph::tie(loss, gradient), inputs, targets); },
      .plan = {},
      .reference = by_reference,
      .reference_is_baseline = false,
      .tolerance = 1e-4};  // errors add up over a thousand frames
  judge.check(entries);
  entries.plan.scratch_bytes = ph::registry::stats().bytes;
  judge.time(entries);
}

const workload ctc{"ctc_loss", {.batch = 32, .frames = 1000}, ctc_loss};

}  // namespace
}  // namespace bench
