"""Trains a small denoiser through SpectralMask, on batches of ever different lengths."""

import random
import resource
from collections.abc import Iterator

import torch
from torch import Tensor

from phasor_torch import SpectralMask


class Denoiser(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.window = torch.nn.Parameter(torch.hann_window(512), requires_grad=False)
        self.gain = torch.nn.Sequential(torch.nn.Linear(257, 32), torch.nn.Tanh(), torch.nn.Linear(32, 257))
        self.mask = SpectralMask(512, 128, self.window)

    def forward(self, noisy: Tensor) -> Tensor:
        features = torch.stft(noisy, 512, 128, window=self.window, return_complex=True).abs().log1p()
        return self.mask(noisy, self.gain(features.mT).sigmoid().mT)


def tones_in_noise(length: int, device: str) -> tuple[Tensor, Tensor]:
    radians_per_sample = 0.05 + 0.5 * torch.rand(4, 1, device=device)
    clean = torch.sin(radians_per_sample * torch.arange(length, device=device))
    return clean + 0.5 * torch.randn_like(clean), clean


def peak_mib(device: str) -> float:
    """On the host, the whole process. On a GPU, PyTorch's allocator, from which phasor takes its scratch."""
    if device == "cuda":
        return torch.cuda.max_memory_allocated() / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def train(device: str, rounds: int = 5, steps: int = 100) -> Iterator[tuple[float, float]]:
    """Yields a held-out batch's loss and the peak memory, at the start and after each round. No length comes twice."""
    torch.manual_seed(0)
    lengths = iter(random.Random(0).sample(range(4000, 16000), rounds * steps))
    model, held_out = Denoiser().to(device), tones_in_noise(16000, device)
    optimizer = torch.optim.Adam(model.gain.parameters(), lr=3e-3)

    def loss(noisy: Tensor, clean: Tensor) -> Tensor:
        return torch.nn.functional.mse_loss(model(noisy), clean)

    yield loss(*held_out).item(), peak_mib(device)
    for _ in range(rounds):
        for _ in range(steps):
            optimizer.zero_grad()
            loss(*tones_in_noise(next(lengths), device)).backward()
            optimizer.step()
        yield loss(*held_out).item(), peak_mib(device)


if __name__ == "__main__":
    for loss, memory in train("cuda" if torch.cuda.is_available() else "cpu"):
        print(f"loss {loss:.4f}, peak memory {memory:.1f} MiB")
