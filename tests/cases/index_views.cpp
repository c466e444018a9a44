#include <algorithm>

#include "support/testing.hpp"

namespace index_views_tests {

namespace {

using floats = std::vector<float>;

}  // namespace

TEST_CASE("slice follows Python") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{6});
  const auto both = [&](index_t start, index_t stop, index_t step, const floats& expected) {
    CHECK(ph::to_vector(ex, ph::slice(x, start, stop, step)) == expected);
    CHECK(ph::to_vector(ex, ph::slice(x * 1, start, stop, step)) == expected);
  };
  both(1, 4, 1, {2, 3, 4});
  both(-2, ph::end, 1, {5, 6});
  both(0, 100, 4, {1, 5});
  both(-1, ph::end, -1, {6, 5, 4, 3, 2, 1});
  both(4, 0, -3, {5, 2});
  both(3, 3, 1, {});
  both(2, 5, INT64_MAX, {3});
  CHECK_REFUSED(ph::argument_error, "step", ph::slice(x, 0, 1, 0));
}

TEST_CASE("a slice of a tensor is a destination") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{3, 4});
  ph::assign(ex, ph::slice(ph::slice<0>(x, 1, 3), 0, 4, 2), 0);
  CHECK(ph::to_vector(ex, x) == floats{1, 2, 3, 4, 0, 6, 0, 8, 0, 10, 0, 12});
}

TEST_CASE("frame drops the tail") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{8});
  CHECK(ph::to_vector(ex, ph::frame(x, 3, 2)) == floats{1, 2, 3, 3, 4, 5, 5, 6, 7});
  CHECK(ph::to_vector(ex, ph::frame(x, 2, 5)) == floats{1, 2, 6, 7});
  CHECK(ph::frame(x, 9, 1).shape() == ph::shape{0, 9});
  CHECK_REFUSED(ph::shape_error, "the hop must be at least 1", ph::frame(x, 3, 0));
}

TEST_CASE("pad follows NumPy, however long the padding") {
  const test_executor ex;
  dice random{1};
  const std::pair<ph::pad_mode, const char*> modes[] = {{ph::pad_mode::constant, "constant"},
                                                        {ph::pad_mode::reflect, "reflect"},
                                                        {ph::pad_mode::symmetric, "symmetric"},
                                                        {ph::pad_mode::edge, "edge"},
                                                        {ph::pad_mode::wrap, "wrap"}};
  for (const auto& mode : modes) {
    for (const index_t length : {1, 2, 5, 300}) {
      const auto x = make_sample<float>(ex, random, ph::shape{2, length});
      const index_t before = random.between(0, 200), after = random.between(0, 200);
      CHECK(error_of(ex, ph::pad(x.tensor, before, after, mode.first), each_row(x.rows(), [&](const auto& row) {
                       return reference::pad(row, before, after, mode.second);
                     })) == 0);
    }
  }
  const auto x = ramp(ex, ph::shape{2, 2});
  CHECK(ph::to_vector(ex, ph::pad<0>(x, 1, 1, ph::pad_mode::reflect)) == floats{3, 4, 1, 2, 3, 4, 1, 2});
  CHECK(ph::to_vector(ex, ph::pad<0>(x, 0, 1, ph::pad_mode::constant, 9)) == floats{1, 2, 3, 4, 9, 9});
  CHECK(ph::to_vector(ex, ph::pad(ph::slice(x, 0, 0), 1, 0)) == floats{0, 0});
  CHECK_REFUSED(ph::shape_error, "no elements", ph::pad(ph::slice(x, 0, 0), 1, 0, ph::pad_mode::edge));
}

TEST_CASE("pad_to pads or cuts either end, of an array or of each item of a ragged batch") {
  using enum ph::pad_mode;
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{3});
  CHECK(ph::to_vector(ex, ph::pad_to(x, 5, {.value = 9})) == floats{1, 2, 3, 9, 9});
  CHECK(ph::to_vector(ex, ph::pad_to(x, 2, {.before = 1})) == floats{0, 1});
  CHECK(ph::to_vector(ex, ph::pad_to(x, 5, {.before = -2, .mode = wrap})) == floats{3, 1, 2, 3, 1});
  CHECK(ph::to_vector(ex, ph::pad_to(x, 7, {1, 2, reflect})) == floats{2, 1, 2, 3, 2, 1, 0});
  CHECK_REFUSED(ph::shape_error, "pad_to: the length", ph::pad_to(x, -1));
  CHECK_REFUSED(ph::shape_error, "too many", ph::pad_to(x, 1, {.before = INT64_MIN}));

  const ph::ragged items{ramp(ex, ph::shape{2, 3}), tensor_of<int>(ex, {2, 3})};
  CHECK(ph::to_vector(ex, ph::pad_to(items, 4, {.mode = edge})) == floats{1, 2, 2, 2, 4, 5, 6, 6});
  CHECK_REFUSED(ph::argument_error, "filled with 0", ph::pad_to(items, 4, {.value = 1}));
}

TEST_CASE("swapaxes, overlap_save and either") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{2, 3});
  CHECK(ph::to_vector(ex, ph::swapaxes<0, -1>(x)) == floats{1, 4, 2, 5, 3, 6});
  CHECK(ph::to_vector(ex, ph::overlap_save(x, 2)) == floats{1, 2, 4, 5});
  CHECK(ph::to_vector(ex, ph::overlap_save(x, 1, 3)) == floats{1, 4, 0});
  CHECK_REFUSED(ph::shape_error, "a hop of 4", ph::overlap_save(x, 4));
  for (const bool holds : {false, true}) CHECK(ph::to_vector(ex, ph::either(holds, -x, x))[0] == (holds ? -1 : 1));
  CHECK_REFUSED(ph::shape_error, "either", ph::either(true, ph::slice(x, 0, 1), x));
}

TEST_CASE("fold_margins and edge_gain give what padding and the envelope do at the ends") {
  const test_executor ex;
  const auto head = tensor_of(ex, {1, 2}), tail = tensor_of(ex, {10, 20});
  CHECK(ph::to_vector(ex, ph::fold_margins(head, tail, 4, ph::pad_mode::reflect)) == floats{0, 22, 11, 0});
  CHECK(ph::to_vector(ex, ph::fold_margins(head, tail, 3, ph::pad_mode::edge)) == floats{3, 0, 30});
  CHECK(ph::to_vector(ex, ph::fold_margins(head, tail, 3, ph::pad_mode::constant)) == floats{0, 0, 0});
  CHECK_REFUSED(ph::shape_error, "not equal", ph::fold_margins(head, ramp(ex, ph::shape{3}), 3, ph::pad_mode::edge));

  const ph::synthesis_window halves{ph::rectangular(4), 2};
  CHECK(ph::to_vector(ex, halves.edge_gain(2, 1, 5)) == floats{2, 1, 1, 2, 2});
  CHECK_REFUSED(ph::shape_error, "edge_gain: the offset", halves.edge_gain(2, -1, 5));
}

TEST_CASE("a view of extent 1 broadcasts") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{3}), zeros = ph::evaluate(ex, x * 0);
  CHECK(ph::to_vector(ex, zeros + ph::slice(x * 1, 1, 2)) == floats{2, 2, 2});
  CHECK(ph::to_vector(ex, zeros + ph::frame(x, 1, 2)) == floats{1, 1, 1, 3, 3, 3});
  CHECK(ph::to_vector(ex, zeros + ph::pad(ph::slice(x, 2, 3), 0, 0)) == floats{3, 3, 3});
}

TEST_CASE("overlap_add sums, trims and extends") {
  const test_executor ex;
  const auto frames = ramp(ex, ph::shape{3, 3});
  CHECK(ph::to_vector(ex, ph::overlap_add(frames, 1)) == floats{1, 6, 15, 14, 9});
  CHECK(ph::to_vector(ex, ph::overlap_add(frames, 4)) == floats{1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9});
  CHECK(ph::to_vector(ex, ph::overlap_add(frames, 2, {.offset = 2, .length = 7})) == floats{7, 5, 13, 8, 9, 0, 0});
  CHECK(ph::to_vector(ex, ph::overlap_add(ph::slice<0>(frames, 0, 0), 2, {.length = 2})) == floats{0, 0});
}

TEST_CASE("overlap_add of long signals, at any hop") {
  const test_executor ex;
  dice random{2};
  for (int trial = 0; trial < 30; ++trial) {
    const index_t width = random.between(1, 400), hop = random.between(width / 8 + 1, 2 * width),
                  offset = random.between(0, 99);
    const auto frames = make_sample<float>(ex, random, ph::shape{4000 / hop + 1, width});
    reference::row expected = reference::overlap_add(frames.rows(), hop);
    expected.resize(4500);
    expected.erase(expected.begin(), expected.begin() + offset);
    CHECK(error_of(ex, ph::overlap_add(frames.tensor, hop, {offset, 4500 - offset}), expected) < 1e-6);
  }
}

TEST_CASE("a destination may overlap its operands") {
  const test_executor ex;
  const auto a = tensor_of(ex, {0, 1, 2, 3});
  CHECK(ph::explain(a, a * 2).scratch_bytes == 0);
  const auto shifted = ph::slice(ph::pad(a, 2, 0, ph::pad_mode::wrap), 0, 4);
  CHECK(ph::explain(a, shifted).scratch_bytes == 16);
  ph::assign(ex, a, shifted);
  CHECK(ph::to_vector(ex, a) == floats{2, 3, 0, 1});

  const auto big = ramp(ex, ph::shape{100000});
  floats expected = ph::to_vector(ex, big);
  std::reverse(expected.begin(), expected.end());
  ph::assign(ex, big, ph::slice(big, -1, ph::end, -1));
  CHECK(ph::to_vector(ex, big) == expected);
}

TEST_CASE("tied results read everything before they write") {
  const test_executor ex;
  const auto a = tensor_of(ex, {1, 2}), b = tensor_of(ex, {3, 4}), c = tensor_of(ex, {0, 0, 0});
  ph::assign(ex, ph::tie(a, b), ph::tie(b, a));
  CHECK(ph::to_vector(ex, a) == floats{3, 4});
  CHECK(ph::to_vector(ex, b) == floats{1, 2});
  ph::assign(ex, ph::tie(a, c), ph::tie(b, ph::slice(a, 0, 1)));  // of different shapes
  CHECK(ph::to_vector(ex, a) == floats{1, 2});
  CHECK(ph::to_vector(ex, c) == floats{3, 3, 3});
}

TEST_CASE("mistakes are refused before anything is written") {
  const test_executor ex;
  const auto a = ramp(ex, ph::shape{4, 3, 6}), b = ramp(ex, ph::shape{4, 3, 9});
  const floats before = ph::to_vector(ex, a);
  CHECK_REFUSED(ph::shape_error, "subtract: the shapes (4, 3, 6) and (4, 3, 9)", a - b);
  CHECK_REFUSED(ph::shape_error, "shape (4, 3, 9) does not fit a destination of shape (4, 3, 6)", ph::assign(ex, a, b));
  CHECK_REFUSED(ph::shape_error, "(4, 3, 6) does not fit", ph::assign(ex, ph::tie(a, b), ph::tie(-a, -a)));
  CHECK_REFUSED(ph::argument_error, "twice", ph::assign(ex, ph::tie(a, a), ph::tie(-a, -a)));
  CHECK_REFUSED(ph::argument_error, "overlaps itself", ph::assign(ex, strided_view(a.data(), {3, 4}, {2, 1}), 0));
  CHECK_REFUSED(ph::argument_error, "overlaps itself", ph::assign(ex, strided_view(a.data(), {3}, {0}), 0));
  if constexpr (!on_host) {
    const ph::tensor<float, 3> elsewhere{ph::host_executor{}, a.shape()};
    CHECK_REFUSED(ph::argument_error, "is in host memory", ph::assign(ex, a, elsewhere));
    CHECK_REFUSED(ph::argument_error, "is in device memory", ph::to_vector(ph::host_executor{}, a));
  }
  CHECK(ph::to_vector(ex, a) == before);
}

}  // namespace index_views_tests
