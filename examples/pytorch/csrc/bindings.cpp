// PyTorch's tensors, device, stream and allocator, in phasor's terms. Python has already broadcast the shapes.
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>
#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>
#if WITH_CUDA
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#endif

#include <map>

#include "operations.hpp"

namespace phasor_torch {

int torch_threads() { return at::get_num_threads(); }

#if WITH_CUDA
void* torch_stream() { return c10::cuda::getCurrentCUDAStream().stream(); }

// PyTorch reuses a block only on the stream that it was allocated for, which is the only one that scratch is used on.
struct caching_allocator : ph::memory_resource {
  void* allocate(const ph::memory_request& request) override try {
    return c10::cuda::CUDACachingAllocator::raw_alloc_with_stream(request.bytes,
                                                                  static_cast<cudaStream_t>(request.stream));
  } catch (const c10::OutOfMemoryError&) {
    return nullptr;  // phasor gives back what it has cached, and asks again
  }
  void deallocate(void* memory, std::size_t /*bytes*/) noexcept override {
    c10::cuda::CUDACachingAllocator::raw_delete(memory);
  }
};

std::shared_ptr<ph::memory_resource> torch_device_memory() {
  static const auto allocator = std::make_shared<caching_allocator>();
  return allocator;
}
#endif

namespace {

using at::Tensor;

signals as_signals(const Tensor& t) {
  return {t.data_ptr(), {t.size(0), t.size(1)}, {t.stride(0), t.stride(1)}, t.is_complex()};
}

// PyTorch puts the bins before the frames, and phasor after.
spectra as_spectra(const Tensor& t) {
  return {t.data_ptr(), {t.size(0), t.size(2), t.size(1)}, {t.stride(0), t.stride(2), t.stride(1)}, t.is_complex()};
}

// With the bins adjacent in memory, as torch.stft has them.
Tensor new_spectra(const Tensor& like) {
  return like.new_empty({like.size(0), like.size(2), like.size(1)}).transpose(1, 2);
}

ph::framing_options like_torch(ph::index_t hop, const std::vector<double>& window, bool center,
                               const std::string& pad_mode, bool normalized) {
  using enum ph::pad_mode;
  const std::map<std::string, ph::pad_mode> modes{
      {"reflect", reflect}, {"constant", constant}, {"replicate", edge}, {"circular", wrap}};
  if (!modes.contains(pad_mode))
    throw ph::argument_error{"pad_mode must be reflect, constant, replicate or circular, not " + pad_mode};
  return {.hop = hop,
          .window = ph::window{window},
          .convention = ph::convention::torch,
          .center = center,
          .pad_mode = modes.at(pad_mode),
          .scaling = normalized ? ph::stft_scaling::normalized : ph::stft_scaling::none};
}

class transform {
 public:
  transform(ph::index_t n_fft, ph::index_t hop, const std::vector<double>& window, bool center,
            const std::string& pad_mode, bool normalized)
      : transform{n_fft, like_torch(hop, window, center, pad_mode, normalized)} {}

  ph::index_t frames(ph::index_t samples) const { return framing_.frames(samples); }
  ph::index_t samples(ph::index_t frames) const { return framing_.samples(frames); }

  Tensor mask(const Tensor& x, const Tensor& gains) const {
    const c10::DeviceGuard on{x.device()};
    Tensor y = x.new_empty(x.sizes());
    suited_to(x).mask(as_signals(y), as_signals(x), as_spectra(gains));
    return y;
  }

  Tensor mask_grad_x(const Tensor& g, const Tensor& gains) const {
    const c10::DeviceGuard on{g.device()};
    Tensor grad_x = g.new_empty(g.sizes());
    suited_to(g).mask_grad_x(as_signals(grad_x), as_signals(g), as_spectra(gains));
    return grad_x;
  }

  Tensor mask_grad_gains(const Tensor& g, const Tensor& x, const Tensor& gains) const {
    const c10::DeviceGuard on{g.device()};
    Tensor grad_gains = new_spectra(gains);
    suited_to(g).mask_grad_gains(as_spectra(grad_gains), as_signals(g), as_signals(x));
    return grad_gains;
  }

  Tensor synthesize(const Tensor& magnitude, const Tensor& phase, ph::index_t length) const {
    const c10::DeviceGuard on{phase.device()};
    Tensor y = phase.new_empty({phase.size(0), length});
    suited_to(y).synthesize(as_signals(y), as_spectra(magnitude), as_spectra(phase));
    return y;
  }

  std::pair<Tensor, Tensor> synthesize_grads(const Tensor& g, const Tensor& magnitude, const Tensor& phase) const {
    const c10::DeviceGuard on{g.device()};
    const Tensor grad_magnitude = new_spectra(magnitude), grad_phase = new_spectra(phase);
    suited_to(g).synthesize_grads(as_spectra(grad_magnitude), as_spectra(grad_phase), as_signals(g),
                                  as_spectra(magnitude), as_spectra(phase));
    return {grad_magnitude, grad_phase};
  }

 private:
  transform(ph::index_t n_fft, const ph::framing_options& options) : framing_{n_fft, options} {
    for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
      operations_[{at::kCPU, type}] = host_operations(n_fft, options, type == at::kDouble);
#if WITH_CUDA
      operations_[{at::kCUDA, type}] = cuda_operations(n_fft, options, type == at::kDouble);
#endif
    }
  }

  const operations& suited_to(const Tensor& t) const {
    const auto found = operations_.find({t.device().type(), t.scalar_type()});
    if (found == operations_.end()) throw ph::argument_error{"phasor_torch was not built for " + t.device().str()};
    return *found->second;
  }

  ph::framing<> framing_;
  std::map<std::pair<at::DeviceType, at::ScalarType>, std::unique_ptr<operations>> operations_;
};

void translate_errors(std::exception_ptr thrown) try {
  std::rethrow_exception(std::move(thrown));
} catch (const ph::shape_error& error) {
  PyErr_SetString(PyExc_ValueError, error.what());
} catch (const ph::argument_error& error) {
  PyErr_SetString(PyExc_ValueError, error.what());
}

}  // namespace
}  // namespace phasor_torch

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  namespace py = pybind11;
  using phasor::index_t, phasor_torch::transform;
  const py::call_guard<py::gil_scoped_release> without_gil;

  py::register_local_exception_translator(phasor_torch::translate_errors);
  py::class_<transform>(module, "Transform")
      .def(py::init<index_t, index_t, const std::vector<double>&, bool, const std::string&, bool>())
      .def("frames", &transform::frames)
      .def("samples", &transform::samples)
      .def("mask", &transform::mask, without_gil)
      .def("mask_grad_x", &transform::mask_grad_x, without_gil)
      .def("mask_grad_gains", &transform::mask_grad_gains, without_gil)
      .def("synthesize", &transform::synthesize, without_gil)
      .def("synthesize_grads", &transform::synthesize_grads, without_gil);
}
