#include "naive.hpp"

#include <algorithm>
#include <numeric>

namespace naive {
namespace {

bool less(number a, number b) { return a.real() < b.real(); }

bool has_nan(const row& values) {
  return std::any_of(values.begin(), values.end(), [](number value) { return std::isnan(value.real()); });
}

}  // namespace

number array::at(const indices& position) const {
  index flat = 0;
  for (int axis = -static_cast<int>(shape.size()); axis < 0; ++axis)
    flat = flat * extent(axis) + (extent(axis) == 1 ? 0 : position.end()[axis]);
  return values.at(flat);
}

array generate(const indices& shape, const std::function<number(const indices&)>& element) {
  array result{shape, row(std::accumulate(shape.begin(), shape.end(), index{1}, std::multiplies{}))};
  indices position(shape.size());
  for (number& value : result.values) {
    value = element(position);
    for (auto axis = std::ssize(shape) - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis) position[axis] = 0;
  }
  return result;
}

array map(const array& x, const std::function<number(number)>& f) {
  return generate(x.shape, [&](const indices& position) { return f(x.at(position)); });
}

array zip(const array& a, const array& b, const std::function<number(number, number)>& f) {
  const bool a_leads = a.shape.size() > b.shape.size();
  indices shape = a_leads ? a.shape : b.shape;
  const array& other = a_leads ? b : a;
  for (int axis = -static_cast<int>(other.shape.size()); axis < 0; ++axis)
    if (shape.end()[axis] == 1) shape.end()[axis] = other.extent(axis);
  return generate(shape, [&](const indices& position) { return f(a.at(position), b.at(position)); });
}

array swap(const array& x, int a, int b) {
  const auto swapped = [&](indices list) {
    std::swap(list.end()[a], list.end()[b]);
    return list;
  };
  return generate(swapped(x.shape), [&](const indices& position) { return x.at(swapped(position)); });
}

array along(const array& x, int axis, index length, const std::function<row(const row&)>& f) {
  const array lines = swap(x, axis, -1);
  array result{lines.shape, {}};
  result.shape.back() = length;
  const index count = std::accumulate(lines.shape.begin(), lines.shape.end() - 1, index{1}, std::multiplies{});
  for (index i = 0; i < count; ++i) {
    const auto first = lines.values.begin() + i * x.extent(axis);
    for (const number value : f({first, first + x.extent(axis)})) result.values.push_back(value);
  }
  return swap(result, axis, -1);
}

array reduce(const array& x, const std::vector<int>& axes, const std::function<number(const row&)>& f) {
  indices kept = x.shape, reduced(x.shape.size(), 1);
  for (const int axis : axes) std::swap(kept.end()[axis], reduced.end()[axis]);
  return generate(kept, [&](const indices& result) {
    return f(generate(reduced, [&](indices position) {
               for (std::size_t axis = 0; axis < position.size(); ++axis) position[axis] += result[axis];
               return x.at(position);
             }).values);
  });
}

array filter(const array& x, int axis, index before, index after, const std::string& mode,
             const std::function<number(const row&)>& f) {
  return along(x, axis, x.extent(axis), [&](row line) {
    const row padded = reference::pad(line, before, after, mode);
    for (index i = 0; i < std::ssize(line); ++i)
      line[i] = f({padded.begin() + i, padded.begin() + i + before + 1 + after});
    return line;
  });
}

array slice(const array& x, int axis, index start, index count, index step) {
  return along(x, axis, count, [&](const row& line) {
    return generate({count}, [&](const indices& i) { return line.at(start + i[0] * step); }).values;
  });
}

array roll(const array& x, int axis, index shift) {
  const index n = x.extent(axis);
  return along(x, axis, n, [&](const row& line) {
    row moved = line;
    for (index i = 0; i < n; ++i) moved[((i + shift) % n + n) % n] = line[i];
    return moved;
  });
}

array concat(const array& a, const array& b, int axis) {
  indices shape = a.shape;
  shape.end()[axis] += b.extent(axis);
  return generate(shape, [&](indices position) {
    if (position.end()[axis] < a.extent(axis)) return a.at(position);
    position.end()[axis] -= a.extent(axis);
    return b.at(position);
  });
}

array fft(const array& x, int axis, index n) {
  return along(x, axis, n, [&](const row& line) { return reference::dft(line, n, -1); });
}

array ifft(const array& x, int axis, index n) {
  const array sums = along(x, axis, n, [&](const row& line) { return reference::dft(line, n, 1); });
  return map(sums, [&](number sum) { return sum / static_cast<long double>(n); });
}

array rfft(const array& x, index n) {
  return along(x, -1, n / 2 + 1, [&](const row& line) { return reference::rfft(line, n); });
}

array irfft(const array& x, index n) {
  return along(x, -1, n, [&](const row& line) { return reference::irfft(line, n); });
}

array product(const array& x, index outputs, const std::function<long double(index, index)>& weight) {
  return along(x, -1, outputs, [&](const row& line) {
    row sums(static_cast<std::size_t>(outputs));
    for (index i = 0; i < outputs; ++i)
      for (index k = 0; k < std::ssize(line); ++k) sums[i] += weight(i, k) * line[k];
    return sums;
  });
}

array dct(const array& x, index count) {
  const long double step = std::acos(-1.0L) / static_cast<long double>(2 * x.extent(-1));
  return product(x, count,
                 [&](index k, index i) { return 2 * std::cos(step * static_cast<long double>(k * (2 * i + 1))); });
}

array clip_below_peak(const array& x, const std::vector<int>& axes, long double range) {
  return zip(x, reduce(x, axes, max), [&](number value, number peak) { return max({value, peak - range}); });
}

array cumsum(const array& x, int axis) {
  return along(x, axis, x.extent(axis), [](row line) {
    std::partial_sum(line.begin(), line.end(), line.begin());
    return line;
  });
}

array softmax(const array& x, int axis) {
  const array weights = map(x, [](number value) { return std::exp(value); });
  return zip(weights, reduce(weights, {axis}, sum), std::divides{});
}

array standardize(const array& x, const std::vector<int>& axes, long double epsilon) {
  return zip(x - reduce(x, axes, mean), reduce(x, axes, var),
             [&](number distance, number variance) { return distance / std::sqrt(variance + epsilon); });
}

number sum(const row& values) { return std::accumulate(values.begin(), values.end(), number{}); }
number mean(const row& values) { return sum(values) / static_cast<long double>(values.size()); }

number var(const row& values) {
  const number centre = mean(values);
  row squares = values;
  for (number& value : squares) value = std::norm(value - centre);
  return mean(squares);
}

number max(const row& values) { return has_nan(values) ? NAN : *std::max_element(values.begin(), values.end(), less); }

number argmax(const row& values) {
  return static_cast<long double>(std::max_element(values.begin(), values.end(), less) - values.begin());
}

number median(const row& values) {
  if (has_nan(values)) return NAN;
  row sorted = values;
  std::sort(sorted.begin(), sorted.end(), less);
  return sorted[sorted.size() / 2];
}

array operator+(const array& a, const array& b) { return zip(a, b, std::plus{}); }
array operator-(const array& a, const array& b) { return zip(a, b, std::minus{}); }
array operator*(const array& a, const array& b) { return zip(a, b, std::multiplies{}); }

array abs(const array& x) {
  return map(x, [](number value) { return std::abs(value); });
}

}  // namespace naive
