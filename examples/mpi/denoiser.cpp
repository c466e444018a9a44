// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "denoiser.hpp"

#include <phasor/phasor.hpp>

namespace {

namespace ph = phasor;

template <class Executor>
class piece_cleaner {
 public:
  piece_cleaner(Executor ex, double noise_db) : ex_{std::move(ex)} {
    for (const double weight : framing_.window().samples()) noise_ += weight * weight * std::pow(10, noise_db / 10);
  }

  std::vector<float> operator()(const raw_audio& file, ph::index_t begin, ph::index_t end) const {
    // Back from the samples to write, through their frames, to the samples to read.
    const ph::index_t all_frames = framing_.frames(file.length);
    const ph::index_range frames = ph::frames_needed(framing_, all_frames, {begin, end});
    const ph::index_range input = ph::samples_needed(framing_, file.length, frames);

    const std::vector<float> samples = file.read(input.begin, input.size());
    const ph::tensor<float, 1> x = ph::evaluate(ex_, ph::view(samples));

    const auto masked = ph::let(ph::stft_part(x, framing_, file.length, frames), [&](const auto& X) {
      return X * ph::subtraction_mask(X, noise_, {.strength = 4, .floor = 0.05});
    });
    return ph::to_vector(ex_, ph::istft_part(masked, framing_, all_frames, {begin, end}));
  }

 private:
  ph::framing<512> framing_{ph::fixed<512>, {.hop = 128, .pad_mode = ph::pad_mode::reflect}};
  Executor ex_;
  double noise_ = 0;  // its power in one bin
};

}  // namespace

denoiser make_denoiser(double noise_db, [[maybe_unused]] int rank_in_node) {
#ifdef __CUDACC__
  // The device comes first, since is_available starts the current one's context.
  if (int gpus = 0; cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0) {
    if (const cudaError_t status = cudaSetDevice(rank_in_node % gpus); status != cudaSuccess)
      throw std::runtime_error{std::string{"cannot use a GPU: "} + cudaGetErrorString(status)};
    if (ph::cuda_executor::is_available()) return {true, piece_cleaner{ph::cuda_executor{}, noise_db}};
  }
#endif
  return {false, piece_cleaner{ph::host_executor{1}, noise_db}};  // the other cores belong to other ranks
}
