// The operators that test_torch.py calls. Those of the first two blocks are in docs/pytorch.md.
#include <phasor/interop/torch.hpp>
#include <phasor/phasor.hpp>

namespace ph = phasor;
namespace pt = phasor::pytorch;

TORCH_LIBRARY(mine, library) {
  const auto masked = [](const auto& x, const auto& mask, ph::index_t hop) {
    const ph::framing framing{ph::fixed<512>, {.hop = hop, .convention = ph::convention::torch}};
    return ph::istft(ph::stft(x, framing) * mask, framing, x.extent(-1));
  };
  pt::define(library, "masked", masked, pt::real_tensor<2>{"x"}, pt::real_tensor<3>{"mask"},
             pt::setting<ph::index_t>{"hop=128"});
}

TORCH_LIBRARY_FRAGMENT(mine, library) {
  const auto energy = [](const auto& x, const auto& lengths) { return ph::sum<-1>(ph::ragged{x * x, lengths}); };
  pt::define<float>(library, "energy", energy, pt::real_tensor<2>{"x"}, pt::integer_tensor<1>{"lengths"});
}

namespace {

// Counts its calls, which tells how many gradients were computed.
struct product {
  static inline std::int64_t calls = 0;

  auto operator()(const auto& a, const auto& b) const {
    ++calls;
    return a * b;
  }
};

}  // namespace

TORCH_LIBRARY(tested, library) {
  pt::define<double>(library, "product", product{}, pt::complex_tensor<2>{"a"}, pt::real_or_complex_tensor<2>{"b"});
  library.def("product_calls", [] { return std::exchange(product::calls, 0); });
  library.def("threads", [] { return std::int64_t{ph::detail::torch_host_executor().threads()}; });

  const auto distance = [](double scale, const auto& keep, const auto& target, bool negated, const auto& x,
                           const std::string& text, const std::vector<double>& weights,
                           const std::vector<ph::index_t>& offsets) {
    const auto offset = static_cast<double>(offsets.at(1) + std::ssize(text));
    return ph::sum(ph::abs2(x - target) * keep * ph::window{weights}) * (negated ? -scale : scale) + offset;
  };
  pt::define<double>(library, "distance", distance, pt::setting<double>{"scale"}, pt::bool_tensor<1>{"keep"},
                     pt::real_tensor<1, pt::role::constant>{"target"}, pt::setting<bool>{"negated"},
                     pt::real_tensor<1>{"x"}, pt::setting<std::string>{"text"},
                     pt::setting<std::vector<double>>{"weights"}, pt::setting<std::vector<ph::index_t>>{"offsets"});

  pt::define<float>(library, "peak.overload", [](const auto& x) { return ph::argmax<-1>(x); }, pt::real_tensor<2>{"x"});

  // A long transform of little data, for running out of scratch.
  const auto spread = [](const auto& x, auto n) { return ph::sum<-1>(ph::abs2(ph::rfft(x, n))); };
  pt::define<float>(library, "spread", spread, pt::real_tensor<2, pt::role::constant>{"x"}, pt::fft_length<64>{"n"});
}
