// A naive evaluator: whole arrays in long double, one operation at a time. It shares no code with phasor.
#pragma once
#include <functional>

#include "reference.hpp"

namespace naive {

using reference::index;
using reference::number;
using reference::row;
using indices = std::vector<index>;

// Axes count from the end.
struct array {
  indices shape;
  row values;

  index extent(int axis) const { return shape.end()[axis]; }
  number at(const indices& position) const;  // broadcast
};

array generate(const indices& shape, const std::function<number(const indices&)>& element);
array map(const array& x, const std::function<number(number)>& f);
array zip(const array& a, const array& b, const std::function<number(number, number)>& f);

// f(line) for each line along an axis, which has the extent `length` afterwards.
array along(const array& x, int axis, index length, const std::function<row(const row&)>& f);

// f(all the elements that differ only along these axes, in C order). The axes stay, with extent 1.
array reduce(const array& x, const std::vector<int>& axes, const std::function<number(const row&)>& f);

// f(the elements from `before` back to `after` on), padded in one of NumPy's modes.
array filter(const array& x, int axis, index before, index after, const std::string& mode,
             const std::function<number(const row&)>& f);

array swap(const array& x, int a, int b);
array slice(const array& x, int axis, index start, index count, index step = 1);
array roll(const array& x, int axis, index shift);
array concat(const array& a, const array& b, int axis);
array fft(const array& x, int axis, index n);
array ifft(const array& x, int axis, index n);
array rfft(const array& x, index n);
array irfft(const array& x, index n);
array product(const array& x, index outputs, const std::function<long double(index, index)>& weight);  // along rows
array dct(const array& x, index count);
array clip_below_peak(const array& x, const std::vector<int>& axes, long double range);
array cumsum(const array& x, int axis);
array softmax(const array& x, int axis);
array standardize(const array& x, const std::vector<int>& axes, long double epsilon);

number sum(const row& values);
number mean(const row& values);
number var(const row& values);
number max(const row& values);
number argmax(const row& values);
number median(const row& values);

array operator+(const array& a, const array& b);
array operator-(const array& a, const array& b);
array operator*(const array& a, const array& b);
array abs(const array& x);

}  // namespace naive
