// Arrays whose axes lie in memory in any order. All orders have one type, and so run one kernel.
#pragma once
#include <array>

#include "testing.hpp"

// The axes from the outermost in memory to the densest.
template <int Rank>
using axis_order = std::array<int, Rank>;

inline constexpr axis_order<3> frames_first{0, 1, 2}, bins_first{0, 2, 1}, channels_last{1, 2, 0};
inline constexpr axis_order<2> planar{0, 1}, interleaved{1, 0};

// There are `gap` unused elements after each line, and `offset` before the first.
struct spacing {
  index_t gap = 0, offset = 0;
};

// It is written and read by the host, so no kernel under test has a hand in either.
template <class T, int Rank>
class laid_out {
 public:
  laid_out(const test_executor& ex, const ph::shape<Rank>& shape, const axis_order<Rank>& order,
           const std::vector<T>& values = {}, spacing spaces = {})
      : ex_{ex}, shape_{shape}, offset_{spaces.offset} {
    index_t size = 1;
    for (int nth = Rank - 1; nth >= 0; --nth) {
      strides_[order[nth]] = size;
      size = size * shape[order[nth]] + (nth == Rank - 1 ? spaces.gap : 0);
    }
    std::vector<T> memory(offset_ + size, unused());
    for (std::size_t i = 0; i < values.size(); ++i) memory[address_of(i)] = values[i];
    memory_ = ph::evaluate(ex, ph::view(memory));
  }

  auto view() const {
    return ph::tensor_view<T, Rank, test_executor::space>{memory_.data() + offset_, shape_, strides_};
  }

  // In C order. It checks that nothing else has been written.
  std::vector<T> elements() const {
    std::vector<T> memory = ph::to_vector(ex_, memory_), found;
    for (index_t i = 0; i < shape_.size(); ++i) found.push_back(std::exchange(memory[address_of(i)], unused()));
    CHECK(exact(memory) == exact(std::vector<T>(memory.size(), unused())));
    return found;
  }
  reference::row values() const { return exact(elements()); }

 private:
  static T unused() { return T(99); }

  index_t address_of(index_t element) const {
    index_t address = offset_;
    for (int axis = Rank - 1; axis >= 0; element /= shape_[axis--]) address += element % shape_[axis] * strides_[axis];
    return address;
  }

  test_executor ex_;
  ph::shape<Rank> shape_;
  index_t offset_;
  ph::detail::coords<Rank> strides_{};
  ph::tensor<T, 1> memory_;
};

template <int Rank>
axis_order<Rank> any_order(dice& random) {
  axis_order<Rank> order;
  std::iota(order.begin(), order.end(), 0);
  for (int nth = Rank - 1; nth > 0; --nth) std::swap(order[nth], order[random.between(0, nth)]);
  return order;
}
