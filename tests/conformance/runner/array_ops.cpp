// Each op of group `arrays` as public calls. Built for each executor, in single precision.
#include <phasor/sorting.hpp>

#include "tensors.hpp"

namespace conformance {
namespace {

template <class T>
ph::tensor<T, 1> flattened(const array& from) {
  return uploaded<T>(from, ph::shape{std::ssize(from.values)});
}

array gather(const test_case& c) {
  if (c.is("op", "interpolate"))
    return along_axis(c, [&](const auto& x) { return ph::interpolate<1>(x, flattened<real>(c.input("positions"))); });
  const array indices = c.input("indices");
  if (c.is("op", "take")) return along_axis(c, [&](const auto& x) { return ph::take<1>(x, flattened<int>(indices)); });
  const auto each = uploaded<index_t>(indices, split_at(indices, c.integer("axis")));
  return along_axis(c, [&](const auto& x) { return ph::take_along_axis<1>(x, each); });
}

array running_extreme(const test_case& c) {
  const index_t width = c.integer("width");
  const ph::pad_mode mode = pad_mode_of(c, "mode");
  if (c.is("op", "maximum_filter"))
    return along_axis(c, [&](const auto& x) { return ph::maximum_filter<1>(x, width, mode); });
  return along_axis(c, [&](const auto& x) { return ph::minimum_filter<1>(x, width, mode); });
}

results order_statistic(const test_case& c) {
  if (c.is("op", "sort"))
    return {{"values", along_axis(c, [](const auto& x) { return ph::sort<1>(x); })},
            {"indices", along_axis(c, [](const auto& x) { return ph::argsort<1>(x); })}};
  if (c.is("op", "top_k"))
    return {{"values", along_axis(c, [&](const auto& x) { return ph::top_k<1>(x, c.integer("k")).values; })},
            {"indices", along_axis(c, [&](const auto& x) { return ph::top_k<1>(x, c.integer("k")).indices; })}};
  array result = along_axis(c, [&](const auto& x) { return ph::quantile<1>(x, c.number("q"), ph::keepdims); });
  result.shape.erase(result.shape.begin() + axis_of(c, result));
  return {{"", result}};
}

results special_functions(const array& from) {
  const auto x = flattened<real>(from);
  const auto values = [&](const auto& e) { return downloaded(e, from.shape); };
  return {{"i0", values(ph::i0(x))},
          {"i1", values(ph::i1(x))},
          {"i0e", values(ph::i0e(x))},
          {"i1e", values(ph::i1e(x))},
          {"expi", values(ph::expi(x))},
          {"exp1", values(ph::exp1(ph::abs(x)))},
          {"exp1e", values(ph::exp1e(ph::abs(x)))}};
}

}  // namespace

results run_array_op(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "take" || op == "take_along_axis" || op == "interpolate") return {{"", gather(c)}};
  if (op == "diff") return {{"", along_axis(c, [&](const auto& x) { return ph::diff<1>(x, c.integer("n")); })}};
  if (op == "unwrap")
    return {{"", along_axis(c, [&](const auto& x) { return ph::unwrap<1>(x, {.period = c.number("period")}); })}};
  if (op == "maximum_filter" || op == "minimum_filter") return {{"", running_extreme(c)}};
  if (op == "sort" || op == "top_k" || op == "quantile") return order_statistic(c);
  const array x = c.input("x");
  if (op == "special_functions") return special_functions(x);
  if (op == "remainder") return {{"", downloaded(flattened<real>(x) % flattened<real>(c.input("divisor")), x.shape)}};
  return {};
}

}  // namespace conformance
