// NumPy's broadcasting between a case's arrays, whose ranks are only known at run time.
#pragma once
#include <algorithm>
#include <functional>
#include <numeric>
#include <phasor/core/error.hpp>

#include "array.hpp"

namespace conformance {

using extents = std::vector<phasor::index_t>;

inline phasor::index_t product(extents::const_iterator begin, extents::const_iterator end) {
  return std::accumulate(begin, end, phasor::index_t{1}, std::multiplies{});
}

// The axes before the last `inner`.
inline extents batch_of(const array& x, int inner) {
  return {x.shape.begin(), x.shape.end() - std::min<phasor::index_t>(inner, std::ssize(x.shape))};
}

// The element of an array of shape `narrow` that broadcasting puts at `index` of the shape `wide`.
inline phasor::index_t source_of(phasor::index_t index, const extents& wide, const extents& narrow) {
  phasor::index_t source = 0, stride = 1;
  for (auto to = wide.rbegin(), from = narrow.rbegin(); from != narrow.rend(); index /= *to++, stride *= *from++)
    source += index % *to % *from * stride;
  return source;
}

// Repeats the items of x to fill the batch. A lone item stays as it is, for phasor to broadcast.
inline void spread(array& x, int inner, const extents& batch) {
  const extents own = batch_of(x, inner);
  if (product(own.begin(), own.end()) == 1) return;
  extents shape = batch;
  shape.insert(shape.end(), x.shape.end() - inner, x.shape.end());
  decltype(x.values) values(product(shape.begin(), shape.end()));
  for (phasor::index_t i = 0; i < std::ssize(values); ++i) values[i] = x.values[source_of(i, shape, x.shape)];
  x.shape = shape;
  x.values = values;
}

// Spreads two inputs over their common batch, so that they still match once its axes are one. Returns that batch.
inline extents match_batches(array& a, int inner_a, array& b, int inner_b) {
  extents batch = batch_of(a, inner_a), other = batch_of(b, inner_b);
  if (batch.size() < other.size()) batch.swap(other);
  for (auto to = batch.rbegin(), from = other.rbegin(); from != other.rend(); ++to, ++from) {
    if (*to == 1) *to = *from;
    else if (*from != 1 && *from != *to) throw phasor::shape_error{"the inputs' batches do not broadcast together"};
  }
  spread(a, inner_a, batch);
  spread(b, inner_b, batch);
  return batch;
}

// The transpose of broadcasting an input: its gradient is the sum over the axes that it lacks.
inline array summed_to(const array& gradient, array input) {
  std::ranges::fill(input.values, 0);
  for (phasor::index_t i = 0; i < std::ssize(gradient.values); ++i)
    input.values[source_of(i, gradient.shape, input.shape)] += gradient.values[i];
  return input;
}

}  // namespace conformance
