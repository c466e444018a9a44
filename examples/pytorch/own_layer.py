"""Compiles a formula into a fused, differentiable layer, and fits its parameter. It needs no build files."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import CUDA_HOME, load_inline

PHASOR = Path(__file__).resolve().parents[2] / "include"
SOURCE = """
#include <phasor/interop/torch.hpp>
#include <phasor/phasor.hpp>
namespace ph = phasor;
namespace pt = phasor::pytorch;

TORCH_LIBRARY(own, library) {
  const auto gate = [](const auto& x, const auto& noise, ph::index_t hop) {
    const ph::framing framing{ph::fixed<512>, {.hop = hop, .convention = ph::convention::torch}};
    const auto X = ph::stft(x, framing);
    return ph::istft(X * (ph::abs2(X) / (ph::abs2(X) + noise)), framing, x.extent(-1));
  };
  pt::define<float>(library, "gate", gate, pt::real_tensor<2>{"x"}, pt::real_tensor<1>{"noise"},
                    pt::setting<ph::index_t>{"hop"});
}
"""

cuda = torch.cuda.is_available() and CUDA_HOME is not None
load_inline(
    "own_layer",
    cpp_sources="" if cuda else SOURCE,
    cuda_sources=SOURCE if cuda else None,
    extra_include_paths=[str(PHASOR)],
    extra_cflags=["-O2"],
    extra_cuda_cflags=["-O2"],
    extra_ldflags=["-lcufft"] if cuda else [],
    is_python_module=False,
    no_implicit_headers=True,  # torch/extension.h is slow to compile
)

torch.manual_seed(0)
torch.set_default_device("cuda" if cuda else "cpu")
clean = torch.sin(0.3 * torch.rand(4, 1) * torch.arange(16000))
noisy = clean + 0.5 * torch.randn_like(clean)
log_noise = torch.zeros(257, requires_grad=True)
optimizer = torch.optim.Adam([log_noise], lr=0.3)
losses = []
for _ in range(40):
    optimizer.zero_grad()
    loss = torch.nn.functional.mse_loss(torch.ops.own.gate(noisy, log_noise.exp(), hop=128), clean)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
print(f"the loss went from {losses[0]:.4f} to {losses[-1]:.4f}")
