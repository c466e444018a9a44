// The two layers as PyTorch operators. Signals are [batch, samples], and spectra [batch, frames, bins].
#include <map>
#include <phasor/interop/torch.hpp>
#include <phasor/phasor.hpp>

namespace ph = phasor;
namespace pt = phasor::pytorch;

namespace {

auto like_torch(auto n_fft, ph::index_t hop, const std::vector<double>& window, bool center,
                const std::string& pad_mode, bool normalized) {
  using enum ph::pad_mode;
  static const std::map<std::string, ph::pad_mode> modes{
      {"reflect", reflect}, {"constant", constant}, {"replicate", edge}, {"circular", wrap}};
  TORCH_CHECK_VALUE(modes.contains(pad_mode), "pad_mode must be reflect, constant, replicate or circular, not ",
                    pad_mode);
  return ph::framing{n_fft,
                     {.hop = hop,
                      .window = ph::window{window},
                      .convention = ph::convention::torch,
                      .center = center,
                      .pad_mode = modes.at(pad_mode),
                      .scaling = normalized ? ph::stft_scaling::normalized : ph::stft_scaling::none}};
}

// A formula runs for each result and gradient, and making a framing can take longer than launching a kernel.
auto framing_for(auto n_fft, const auto&... settings) {
  const auto key = std::make_tuple(ph::index_t{n_fft}, settings...);
  thread_local std::optional<std::pair<std::decay_t<decltype(key)>, decltype(like_torch(n_fft, settings...))>> last;
  if (!last || last->first != key) last.emplace(key, like_torch(n_fft, settings...));
  return last->second;
}

// Each operator ends in the arguments of like_torch. On a GPU, the lengths in this list are fused.
void define_framed(torch::Library& library, const char* name, const auto& formula, const auto&... parameters) {
  pt::define(library, name, formula, parameters..., pt::fft_length<512, 1024>{"n_fft"}, pt::setting<ph::index_t>{"hop"},
             pt::setting<std::vector<double>>{"window"}, pt::setting<bool>{"center"},
             pt::setting<std::string>{"pad_mode"}, pt::setting<bool>{"normalized"});
}

}  // namespace

TORCH_LIBRARY(phasor_torch, library) {
  const auto masked = [](const auto& x, const auto& mask, const auto&... settings) {
    const auto framing = framing_for(settings...);
    return ph::istft(ph::stft(x, framing) * mask, framing, x.extent(-1));
  };
  define_framed(library, "mask", masked, pt::real_tensor<2>{"x"}, pt::real_or_complex_tensor<3>{"mask"});

  const auto synthesized = [](const auto& magnitude, const auto& phase, ph::index_t length, const auto&... settings) {
    return ph::istft(ph::polar(magnitude, phase), framing_for(settings...), length);
  };
  define_framed(library, "synthesize", synthesized, pt::real_tensor<3>{"magnitude"}, pt::real_tensor<3>{"phase"},
                pt::setting<ph::index_t>{"length"});

  // So that a layer refuses bad settings when it is made.
  library.def("check_framing", [](ph::index_t n_fft, ph::index_t hop, const std::vector<double>& window, bool center,
                                  const std::string& pad_mode, bool normalized) {
    try {
      like_torch(n_fft, hop, window, center, pad_mode, normalized);
    } catch (const ph::error& error) {
      C10_THROW_ERROR(ValueError, error.what());
    }
  });
}
