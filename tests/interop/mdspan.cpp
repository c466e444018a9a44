// mdspan: the standard's where there is one, and otherwise CCCL's.
#include <phasor/interop/mdspan.hpp>
#include <version>

#include "support/testing.hpp"

#ifdef __cpp_lib_mdspan
#include <mdspan>
namespace md = std;
#else
#include <cuda/std/mdspan>
namespace md = cuda::std;
#endif

namespace mdspan_tests {
namespace {

template <class T, class Layout = md::layout_right, class Index = int>
using matrix = md::mdspan<T, md::dextents<Index, 2>, Layout>;

template <class M>
auto view_of(const M& from) {
  if constexpr (on_host) return ph::host_view(from);
  else return ph::device_view(from);
}

TEST_CASE("an mdspan of any strided layout is an operand or a destination") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{2, 3}), y = ramp(ex, ph::shape{2, 3});

  const auto by_rows = view_of(md::mdspan<const float, md::extents<unsigned, 2, 3>>{x.data()});
  static_assert(std::is_same_v<decltype(by_rows.data()), const float*>);
  ph::assign(ex, view_of(matrix<float, md::layout_left>{y.data(), 2, 3}), by_rows);
  CHECK(ph::to_vector(ex, y) == std::vector<float>{1, 4, 2, 5, 3, 6});

  const md::layout_stride::mapping corners{md::dextents<int, 2>{2, 2}, md::array{3, 2}};
  CHECK(ph::to_vector(ex, view_of(md::mdspan{x.data(), corners})) == std::vector<float>{1, 3, 4, 6});

  CHECK(view_of(md::mdspan<float, md::extents<int>>{x.data()}).size() == 1);
  CHECK(view_of(matrix<float>{nullptr, 0, 3}).shape() == ph::shape{0, 3});
}

TEST_CASE("a tensor or view becomes an mdspan of the same elements") {
  const ph::host_executor host;
  const ph::tensor<float, 2> x{host, {2, 3}};

  const auto rows = ph::to_mdspan<md::mdspan<float, md::dextents<int, 2>>>(x);
  CHECK(&rows[md::array{1, 2}] == x.data() + 5);
  CHECK(ph::to_mdspan<md::mdspan<const float, md::extents<int, 2, 3>>>(x).data_handle() == x.data());
  CHECK(ph::to_mdspan<md::mdspan<float, md::extents<int>>>(ph::host_view(x.data(), ph::shape<0>{})).size() == 1);

  const auto transposed = ph::host_view(x.data(), {3, 2}, {1, 3});
  const auto columns = ph::to_mdspan<matrix<float, md::layout_left>>(transposed);
  const auto strided = ph::to_mdspan<matrix<float, md::layout_stride>>(transposed);
  CHECK(&columns[md::array{1, 1}] == x.data() + 4);
  CHECK(&strided[md::array{2, 0}] == x.data() + 2);
  CHECK(ph::to_mdspan<matrix<float>>(ph::host_view(x.data(), {1, 3}, {-7, 1})).extent(1) == 3);

  const ph::tensor<cfloat, 2> z{host, {2, 3}};
  CHECK(ph::host_view(ph::to_mdspan<matrix<std::complex<float>>>(z)).data() == z.data());
}

TEST_CASE("an mdspan that cannot describe the array is refused") {
  std::vector<float> x(300);
  using strided = matrix<float, md::layout_stride>;
  using narrow = matrix<float, md::layout_stride, signed char>;
  using two_by_four = md::mdspan<float, md::extents<int, 2, 4>>;
  CHECK_REFUSED(ph::shape_error, "extents", ph::to_mdspan<two_by_four>(ph::host_view(x.data(), {2, 3})));
  CHECK_REFUSED(ph::shape_error, "layout", ph::to_mdspan<matrix<float>>(ph::host_view(x.data(), {3, 2}, {1, 3})));
  CHECK_REFUSED(ph::shape_error, "positive", ph::to_mdspan<strided>(ph::host_view(&x[2], {2, 3}, {3, -1})));
  CHECK_REFUSED(ph::shape_error, "positive", ph::to_mdspan<strided>(ph::host_view(x.data(), {2, 3}, {0, 1})));
  CHECK_REFUSED(ph::shape_error, "index type", ph::to_mdspan<narrow>(ph::host_view(x.data(), {3, 2}, {100, 1})));
}

TEST_CASE("an mdspan's elements are distinct, so axes that overlap are refused") {
  std::vector<float> x(300);
  using strided = matrix<const float, md::layout_stride>;
  using cube = md::mdspan<float, md::dextents<int, 3>, md::layout_stride>;
  CHECK_REFUSED(ph::shape_error, "overlap", ph::to_mdspan<strided>(ph::host_view(x.data(), {3, 4}, {3, 1})));
  CHECK_REFUSED(ph::shape_error, "overlap", ph::to_mdspan<strided>(ph::host_view(x.data(), {4, 3}, {1, 3})));
  CHECK_REFUSED(ph::shape_error, "overlap", ph::to_mdspan<strided>(ph::host_view(x.data(), {2, 2}, {5, 5})));
  CHECK_REFUSED(ph::shape_error, "overlap", ph::to_mdspan<cube>(ph::host_view(x.data(), {2, 2, 2}, {3, 2, 1})));

  CHECK(ph::to_mdspan<strided>(ph::host_view(x.data(), {3, 4}, {4, 1})).stride(0) == 4);
  CHECK(ph::to_mdspan<strided>(ph::host_view(x.data(), {2, 3}, {5, 2})).stride(0) == 5);  // every other of 5 columns
  CHECK(ph::to_mdspan<strided>(ph::host_view(x.data(), {1, 4}, {2, 1})).size() == 4);
  CHECK(ph::to_mdspan<cube>(ph::host_view(x.data(), {0, 2, 3}, {1, 1, 1})).stride(1) == 3);
}

}  // namespace
}  // namespace mdspan_tests
