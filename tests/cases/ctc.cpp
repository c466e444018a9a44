// CTC against a sum over every alignment, and where that is too long against the textbook recursion, in long double.
#include <algorithm>
#include <phasor/dsp/ctc.hpp>

#include "support/counting_memory.hpp"
#include "support/ctc_reference.hpp"
#include "support/graph.hpp"
#include "support/testing.hpp"

namespace ctc_tests {

namespace {

using namespace ctc_reference;
using ph::ctc_status;

struct item {
  int frames;
  std::vector<int> labels;
};

// On the host. The padding is NaN in the logits and far out of range in the labels.
template <class Real>
struct batch {
  index_t size, frames = 0, classes, longest = 0;
  std::vector<Real> logits;
  std::vector<int> frame_counts, labels, label_counts;

  batch(dice& random, index_t class_count, const std::vector<item>& items, double spread = 3)
      : size{std::ssize(items)}, classes{class_count} {
    for (const item& one : items) {
      frames = std::max<index_t>(frames, one.frames);
      longest = std::max(longest, std::ssize(one.labels));
    }
    for (const item& one : items) {
      std::vector<Real> own = random.noise<Real>(one.frames * classes, -spread, spread);
      own.resize(static_cast<std::size_t>(frames * classes), NAN);
      logits.insert(logits.end(), own.begin(), own.end());
      labels.insert(labels.end(), one.labels.begin(), one.labels.end());
      labels.resize(labels.size() + longest - one.labels.size(), INT32_MIN);
      frame_counts.push_back(one.frames);
      label_counts.push_back(static_cast<int>(one.labels.size()));
    }
  }

  auto logits_on(const test_executor& ex) const {
    return ph::ragged{ph::evaluate(ex, ph::view(logits, {size, frames, classes})), tensor_of<int>(ex, frame_counts)};
  }
  auto labels_on(const test_executor& ex) const {
    return ph::ragged{ph::evaluate(ex, ph::view(labels, {size, longest})), tensor_of<int>(ex, label_counts)};
  }
};

std::vector<int> random_labels(dice& random, int count, int classes) {
  std::vector<int> labels(static_cast<std::size_t>(count));
  for (int& label : labels) label = static_cast<int>(random.between(1, classes - 1));
  return labels;
}

template <class Real>
struct results {
  std::vector<Real> loss, gradient;
  std::vector<ctc_status> status;
};

template <class Real>
results<Real> run(const test_executor& ex, const batch<Real>& in, const ph::ctc_options& options = {}) {
  const ph::tensor<Real, 1> loss{ex, {in.size}};
  const ph::tensor<Real, 3> gradient{ex, {in.size, in.frames, in.classes}};
  const ph::tensor<ctc_status, 1> status{ex, {in.size}};
  ph::ctc_loss_and_gradient(ex, ph::tie(loss, gradient, status), in.logits_on(ex), in.labels_on(ex), options);
  return {ph::to_vector(ex, loss), ph::to_vector(ex, gradient), ph::to_vector(ex, status)};
}

template <class Real>
std::vector<Real> loss_of(const test_executor& ex, const batch<Real>& in, const ph::ctc_options& options = {}) {
  const ph::tensor<Real, 1> loss{ex, {in.size}};
  ph::ctc_loss(ex, loss, in.logits_on(ex), in.labels_on(ex), options);
  return ph::to_vector(ex, loss);
}

// The loss relatively, and the gradient, which is at most 1, absolutely.
template <class Real>
void check(const test_executor& ex, const batch<Real>& in, int blank, decltype(every_alignment)* reference,
           double gradient_limit = tolerance<Real>) {
  const results<Real> out = run(ex, in, {.blank = blank});
  for (index_t b = 0; b < in.size; ++b) {
    CAPTURE(b);
    const auto classes = static_cast<int>(in.classes);
    const auto labels = in.labels.begin() + b * in.longest;
    lattice one{in.frame_counts[b], classes, (blank + classes) % classes, {labels, labels + in.label_counts[b]}, {}};
    for (int t = 0; t < one.frames; ++t) {
      const Real* const row = &in.logits[(b * in.frames + t) * classes];
      long double sum = 0;
      for (int c = 0; c < classes; ++c) sum += expl(row[c]);
      for (int c = 0; c < classes; ++c) one.softmax.push_back(expl(row[c]) / sum);
    }
    exact_row through(one.softmax.size());
    const long double total = reference(one, through);

    CHECK(out.status[b] == (total > 0 ? ctc_status::ok : ctc_status::impossible));
    if (total > 0) CHECK(fabsl(out.loss[b] + logl(total)) <= tolerance<Real> * std::max(-logl(total), 1.0L));
    else CHECK(out.loss[b] == INFINITY);
    index_t wrong = 0;
    for (index_t i = 0; i < in.frames * classes; ++i) {
      const Real slope = out.gradient[b * in.frames * classes + i];
      const bool is_right = total > 0 && i < std::ssize(through)
                                ? fabsl(slope - (one.softmax[i] - through[i] / total)) <= gradient_limit
                                : slope == 0;
      wrong += !is_right;
    }
    CHECK(wrong == 0);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("ctc: the loss and gradient are those of the sum over all alignments", Real, float, double) {
  const test_executor ex;
  dice random{1};
  // With just enough frames for a repeat, one too few, fewer than labels, no labels, and no frames.
  const std::vector<item> items{{6, {1, 2, 1}}, {6, {2, 2}}, {4, {1, 1, 2}}, {3, {1, 1, 2}}, {1, {1, 2}},
                                {1, {2}},       {5, {}},     {0, {}},        {0, {1}}};
  const batch<Real> in{random, 4, items};
  for (const int blank : {0, -1}) check(ex, in, blank, every_alignment);
  check(ex, batch<Real>{random, 1, {{3, {}}}}, 0, every_alignment);
  check(ex, batch<Real>{random, 2, {{0, {}}}}, 0, every_alignment);

  const results<Real> out = run(ex, in);
  CHECK(loss_of(ex, in) == out.loss);
  results<Real> zeroed = run(ex, in, {.zero_infinity = true});
  for (const int impossible : {3, 4, 8}) CHECK(std::exchange(zeroed.loss[impossible], INFINITY) == 0);
  CHECK((zeroed.loss == out.loss && zeroed.gradient == out.gradient && zeroed.status == out.status));
}

TEST_CASE("ctc: the gradient is the slope of the loss") {
  const test_executor ex;
  dice random{2};
  const batch<double> in{random, 5, {{20, {3, 3, 1, 4, 3, 2}}}};
  const std::vector<double> gradient = run(ex, in).gradient, direction = random.noise<double>(std::ssize(in.logits));
  const auto moved = [&](double step) {
    batch<double> near = in;
    for (std::size_t i = 0; i < direction.size(); ++i) near.logits[i] += step * direction[i];
    return loss_of(ex, near)[0];
  };
  const double slope = std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0);
  CHECK(std::abs((moved(1e-5) - moved(-1e-5)) / 2e-5 - slope) < 1e-8);
}

TEST_CASE("ctc: labels that fill a warp, a block or more, many classes, and thousands of frames") {
  const test_executor ex;
  dice random{3};
  const auto labelled = [&](int frames, int count, int classes) {
    return item{frames, random_labels(random, count, classes)};
  };
  check(ex, batch<float>{random, 3, {labelled(71, 31, 3), labelled(72, 32, 3), labelled(150, 90, 3)}}, 0,
        forward_backward, 2e-6);
  check(ex, batch<float>{random, 40, {labelled(275, 256, 40)}}, 0, forward_backward, 2e-6);
  check(ex, batch<float>{random, 9000, {labelled(9, 4, 9000)}}, 0, forward_backward);
  // Too long for the edge to stay in shared memory. Plain logarithms in float would be wrong by over 1e-3.
  check(ex, batch<float>{random, 3, {labelled(6200, 33, 3)}, 1}, 0, forward_backward, 2e-5);
}

TEST_CASE("ctc: the bits are the same on every run, and for an item alone") {
  dice random{4};
  const item first{70, random_labels(random, 40, 4)};
  batch<float> in{random, 4, {first, {70, random_labels(random, 45, 4)}}}, alone{random, 4, {first}};
  std::copy_n(in.logits.begin(), alone.logits.size(), alone.logits.begin());
  const test_executor ex;
  const results<float> once = run(ex, in), again = run(ex, in), own = run(ex, alone);
  CHECK((once.loss == again.loss && once.gradient == again.gradient));
  CHECK((own.loss[0] == once.loss[0] && std::equal(own.gradient.begin(), own.gradient.end(), once.gradient.begin())));
}

TEST_CASE("ctc: logits that are huge, masked or not numbers") {
  const test_executor ex;
  dice random{5};
  batch<float> in{random, 3, {{5, {1, 2}}, {5, {1, 2}}, {5, {1}}}, 200};
  for (int t = 0; t < 5; ++t) {
    in.logits[t * 3 + t % 3] = -INFINITY;   // leaves some alignments
    in.logits[15 + t * 3 + 2] = -INFINITY;  // leaves none
  }
  check(ex, in, 0, every_alignment, 1e-4);  // logits of 200 are themselves rounded by 1e-5

  for (int t = 0; t < 5; ++t) in.logits[15 + t * 3 + 2] = -1e30F;
  for (const float poison : {NAN, INFINITY}) {
    in.logits[30 + 2] = poison;  // in a class that the item does not use
    const results<float> out = run(ex, in, {.zero_infinity = true});
    CHECK(out.loss[1] == doctest::Approx(1e30));
    CHECK(
        std::all_of(out.gradient.begin(), out.gradient.begin() + 30, [](float slope) { return std::isfinite(slope); }));
    CHECK((std::isnan(out.loss[2]) && std::isnan(out.gradient[30])));
  }
}

TEST_CASE("ctc: a bad length or label is reported, and spoils only its item") {
  const test_executor ex;
  dice random{6};
  batch<float> in{random, 4, std::vector<item>(9, {5, {1, 2}})};
  const results<float> good = run(ex, in);
  in.frame_counts[0] = -1;
  in.frame_counts[1] = 6;
  in.label_counts[2] = -1;
  in.label_counts[3] = INT32_MAX;
  in.labels[2 * 4] = -1;
  in.labels[2 * 5 + 1] = 4;
  in.labels[2 * 6 + 1] = 0;
  in.labels[2 * 7] = INT32_MAX;
  in.frame_counts[7] = 1;  // too few as well
  const results<float> out = run(ex, in, {.zero_infinity = true});
  using enum ctc_status;
  CHECK(out.status == std::vector{bad_frame_count, bad_frame_count, bad_label_count, bad_label_count,
                                  label_out_of_range, label_out_of_range, label_is_blank, label_out_of_range, ok});
  for (int b = 0; b < 8; ++b) CHECK(std::isnan(out.loss[b]));
  CHECK(out.loss[8] == good.loss[8]);
  std::vector<float> expected = good.gradient;
  std::fill_n(expected.begin(), 8 * 5 * 4, 0.0F);
  CHECK(out.gradient == expected);

  batch<float> long_labels{random, 4, {{2, random_labels(random, 600, 4)}}};
  long_labels.labels[500] = 0;
  CHECK(run(ex, long_labels).status[0] == label_is_blank);
}

TEST_CASE("ctc: shapes and blanks that do not fit are refused") {
  const test_executor ex;
  dice random{7};
  const batch<float> in{random, 4, {{5, {1}}, {5, {2}}}}, other{random, 4, {{5, {1}}}};
  const auto logits = in.logits_on(ex);
  const auto labels = in.labels_on(ex);
  const ph::tensor<float, 1> loss = tensor_of(ex, {7, 7});
  const ph::tensor<ctc_status, 1> status{ex, {2}};
  CHECK_REFUSED(ph::argument_error, "the blank 4 is not one of 4 classes", ph::ctc_loss(ex, loss, logits, labels, {4}));
  CHECK_REFUSED(ph::argument_error, "the blank -5", ph::ctc_greedy_decode(logits, {-5}));
  CHECK_REFUSED(ph::shape_error, "the labels is (1, 1), not (2, 1)",
                ph::ctc_loss(ex, loss, logits, other.labels_on(ex)));
  CHECK_REFUSED(ph::shape_error, "the frame counts is (1), not (2)",
                ph::ctc_loss(ex, loss, ph::ragged{logits.values, other.logits_on(ex).lengths}, labels));
  CHECK_REFUSED(ph::shape_error, "the gradient is (1, 5, 4), not (2, 5, 4)",
                ph::ctc_loss_and_gradient(ex, ph::tie(loss, other.logits_on(ex).values, status), logits, labels));
  CHECK(ph::to_vector(ex, loss) == std::vector<float>{7, 7});
  CHECK(run(ex, batch<float>{random, 4, {}}).loss.empty());
}

TEST_CASE("ctc: time-major views, lazy inputs of other integer types, and a gradient over the logits") {
  const test_executor ex;
  dice random{8};
  const batch<float> in{random, 5, {{9, {1, 4, 4}}, {6, {2}}}};
  const results<float> expected = run(ex, in);
  const auto logits = in.logits_on(ex);
  const auto labels = in.labels_on(ex);
  const ph::tensor<float, 1> loss{ex, {2}};
  const ph::tensor<ctc_status, 1> status{ex, {2}};

  const auto time_major = ph::permute<1, 0, 2>(ph::evaluate(ex, ph::permute<1, 0, 2>(logits.values)));
  const auto gradient = ph::permute<1, 0, 2>(ph::tensor<float, 3>{ex, {9, 2, 5}});
  ph::ctc_loss_and_gradient(ex, ph::tie(loss, gradient, status), ph::ragged{time_major, logits.lengths}, labels);
  CHECK((ph::to_vector(ex, loss) == expected.loss && ph::to_vector(ex, gradient) == expected.gradient));

  ph::ctc_loss(ex, loss, ph::ragged{-ph::evaluate(ex, -logits.values), logits.lengths},
               ph::ragged{ph::cast<std::uint8_t>(labels.values), 3 - 2 * ph::iota(2)});
  CHECK(ph::to_vector(ex, loss) == expected.loss);

  ph::ctc_loss_and_gradient(ex, ph::tie(loss, logits.values, status), logits, labels);
  CHECK(ph::to_vector(ex, logits.values) == expected.gradient);
}

TEST_CASE("ctc: the manual's example") {
  const test_executor ex;
  const std::vector<float> two_frames(4);
  const std::vector<int> one_label{0};
  const auto scores = ph::evaluate(ex, ph::view(two_frames, {1, 2, 2}));
  const auto text = ph::evaluate(ex, ph::view(one_label, {1, 1}));
  const auto frame_counts = tensor_of<int>(ex, {2}), text_lengths = tensor_of<int>(ex, {1});
  const ph::tensor<float, 1> loss{ex, {1}};
  const ph::tensor<float, 3> gradient{ex, scores.shape()};
  const ph::tensor<ctc_status, 1> status{ex, {1}};
  const ph::tensor<index_t, 2> heard{ex, {1, 2}};
  const ph::tensor<index_t, 1> heard_lengths{ex, {1}};

  const ph::ragged logits{scores, frame_counts};  // [batch, frames, classes] and [batch]
  const ph::ragged labels{text, text_lengths};    // [batch, longest] and [batch]
  ph::ctc_loss_and_gradient(ex, ph::tie(loss, gradient, status), logits, labels, {.blank = -1});

  const auto decoded = ph::ctc_greedy_decode(logits, {.blank = -1});
  ph::assign(ex, ph::tie(heard, heard_lengths), ph::tie(decoded.values, decoded.lengths));

  CHECK(ph::to_vector(ex, loss)[0] == doctest::Approx(-std::log(0.75)));  // every path but two blanks
  CHECK(ph::to_vector(ex, heard_lengths)[0] == 1);
}

TEST_CASE("ctc: the loss alone keeps no lattice") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor ex = executor_with(memory);
  dice random{9};
  const batch<float> in{random, 2, {{400, std::vector<int>(100, 1)}}};
  CHECK(std::isfinite(loss_of(ex, in)[0]));
  CHECK(memory->bytes < 400 * 100 / 2);
}

#if defined(__CUDACC__) || defined(PHASOR_TEST_EMULATOR)
TEST_CASE("ctc: lattices that outgrow the registry take turns, and so allocate only once") {
  const test_executor ex;
  dice random{10};
  std::vector<item> items(5);
  for (item& one : items) one = {static_cast<int>(random.between(90, 100)), random_labels(random, 40, 4)};
  const batch<float> in{random, 4, items};
  const results<float> together = run(ex, in);

  ph::registry::clear();
  const registry_limit small{std::size_t{2} * 2 * 16 * 100 * 40};  // half of it holds two lattices
  run(ex, in);
  const index_t misses = ph::registry::stats().misses;
  const results<float> in_turns = run(ex, in);
  CHECK(ph::registry::stats().misses == misses);
  CHECK((in_turns.loss == together.loss && in_turns.gradient == together.gradient));
}

TEST_CASE("ctc: a graph follows the lengths in memory") {
  recorder graph;
  const test_executor& ex = graph.executor();
  dice random{10};
  batch<float> in{random, 4, {{9, {1, 3, 3}}, {9, {2, 1}}}};
  const auto logits = in.logits_on(ex);
  const auto labels = in.labels_on(ex);
  const ph::tensor<float, 1> loss{ex, {2}};
  const ph::tensor<float, 3> gradient{ex, logits.values.shape()};
  const ph::tensor<ctc_status, 1> status{ex, {2}};
  graph.capture([&] { ph::ctc_loss_and_gradient(ex, ph::tie(loss, gradient, status), logits, labels); });
  for (const int frames : {9, 4}) {
    in.frame_counts[1] = frames;
    ph::assign(ex, logits.lengths, ph::view(in.frame_counts));
    graph.replay();
    const results<float> expected = run(ex, in);
    CHECK((ph::to_vector(ex, loss) == expected.loss && ph::to_vector(ex, gradient) == expected.gradient));
  }
}
#endif

TEST_CASE("ctc: greedy decoding drops repeats and then blanks") {
  const test_executor ex;
  dice random{11};
  for (const int frames : {0, 1, 50}) {
    const batch<float> in{random, 3, {{frames, {}}, {frames / 2, {}}, {0, {}}, {frames, {}}}};
    for (const int blank : {0, -1}) {
      const auto decoded = ph::ctc_greedy_decode(in.logits_on(ex), {.blank = blank});
      const ph::tensor<index_t, 2> labels{ex, {in.size, frames}};
      const ph::tensor<index_t, 1> lengths{ex, {in.size}};
      ph::assign(ex, ph::tie(labels, lengths), ph::tie(decoded.values, decoded.lengths));

      std::vector<index_t> expected, expected_lengths;
      for (index_t b = 0; b < in.size; ++b) {
        std::vector<int> path;
        for (int t = 0; t < in.frame_counts[b]; ++t) {
          const float* const row = &in.logits[(b * frames + t) * 3];
          path.push_back(static_cast<int>(std::max_element(row, row + 3) - row));
        }
        path = collapsed(path, (blank + 3) % 3);
        expected_lengths.push_back(std::ssize(path));
        path.resize(static_cast<std::size_t>(frames));
        expected.insert(expected.end(), path.begin(), path.end());
      }
      CHECK(ph::to_vector(ex, labels) == expected);
      CHECK(ph::to_vector(ex, lengths) == expected_lengths);
    }
  }
}

}  // namespace ctc_tests
