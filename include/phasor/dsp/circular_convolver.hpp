// Circular convolution with a kernel that is transformed once.
#pragma once
#include <phasor/dsp/block_convolution.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/ops/transform_nd.hpp>

namespace phasor {

/// Which element of a kernel weighs the input at the output's own position.
enum class kernel_origin : unsigned char {
  first,   ///< element 0
  center,  ///< element extent / 2 of each axis
};

/// Circular convolution over the last axes, one for each size, with a kernel that is transformed once. `T` is the
/// kernel's element type, and any other axes of the kernel broadcast against the input's.
template <class T, int Rank, class Sizes>
class circular_convolver {
 public:
  /// Zero-pads `kernel` to `sizes` and stores its spectrum in the memory of `ex`. `sizes` is `fixed<N...>`, a shape, or
  /// one length. Throws `shape_error` if the kernel is larger than that.
  template <executor Executor, expression Kernel>
  circular_convolver(const Executor& ex, const Kernel& kernel, const Sizes& sizes,
                     kernel_origin origin = kernel_origin::first)
      : sizes_{sizes}, spectrum_{stored(ex, forward(placed<-count>(cast<T>(kernel), origin)))} {}

  /// The lazy convolution of `x`, in the kernel's precision. Throws `shape_error` unless the last extents of `x` are
  /// exactly the sizes.
  template <expression X>
  auto operator()(const X& x) const {
    const shape<count> sizes = detail::as_shape(sizes_);
    if (detail::extents_along(x, detail::axes_or_last<X::rank, count>()) != sizes)
      detail::fail<shape_error>({"circular_convolver: an input of shape ", x.shape(), " does not end in ", sizes});
    const auto input = detail::matched_to<T>(x);
    if constexpr (detail::nonreal<T>) return ifftn(forward(input) * spectrum_, sizes_);
    else return detail::on_parts(input, [&](const auto& part) { return irfftn(forward(part) * spectrum_, sizes_); });
  }

 private:
  static constexpr int count = detail::size_count<Sizes>;
  using bin = complex<detail::precision_t<T>>;

  template <class X>
  auto forward(const X& x) const {
    if constexpr (detail::nonreal<T>) return fftn(x, sizes_);
    else return rfftn(x, sizes_);
  }

  template <int Axis, class Kernel>
  auto placed(const Kernel& kernel, kernel_origin origin) const {
    if constexpr (Axis == 0) {
      return kernel;
    } else {
      const shape<count> sizes = detail::as_shape(sizes_);
      const index_t extent = kernel.extent(detail::axis_from_end<Axis, Rank>());
      if (extent > sizes[Axis])
        detail::fail<shape_error>(
            {"circular_convolver: a kernel of extent ", extent, " does not fit the sizes ", sizes});
      return placed<Axis + 1>(
          roll<Axis>(pad<Axis>(kernel, 0, sizes[Axis] - extent), origin == kernel_origin::center ? -(extent / 2) : 0),
          origin);
    }
  }

  template <class Executor, class Spectrum>
  static auto stored(const Executor& ex, const Spectrum& spectrum) {
    const auto rows =
        slice(tensor<bin, Rank>{ex, detail::with_aligned_rows<bin>(spectrum.shape())}, 0, spectrum.extent(-1));
    assign(ex, rows, spectrum);
    return rows;
  }

  Sizes sizes_;
  detail::node_of<tensor<bin, Rank>> spectrum_;
};

template <executor Executor, expression Kernel, detail::transform_sizes Sizes>
circular_convolver(const Executor&, const Kernel&, const Sizes&, kernel_origin = {})
    -> circular_convolver<detail::kept_as<Kernel>, Kernel::rank, Sizes>;

}  // namespace phasor
