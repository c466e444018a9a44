"""Prints the values that cases/stft_loss.cpp expects, from auraloss 0.4.0 in double precision."""

import torch
from auraloss.freq import MultiResolutionSTFTLoss


def chirps(rate: float, samples: int) -> torch.Tensor:
    """Two signals with energy in every bin, which end in silence."""
    n = torch.arange(2 * samples, dtype=torch.float64)
    signals = (torch.sin(rate * n * n) + (n * n % 101) / 400).reshape(2, 1, samples)
    signals[..., samples * 2 // 3 :] = 0
    return signals.requires_grad_()


def show(loss: MultiResolutionSTFTLoss, samples: int) -> None:
    x, y = chirps(0.001, samples), chirps(0.0007, samples)
    value = loss(x, y)
    gradients = [g.flatten() for g in torch.autograd.grad(value, [x, y])]
    weights = torch.cos(torch.arange(2 * samples, dtype=torch.float64))
    values = [value] + [part for g in gradients for part in (g[0], g[1], g[samples + 7], g.norm(), g @ weights)]
    print("{" + ", ".join(f"{v.item():.13g}" for v in values) + "}")


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)  # for the windows
    show(MultiResolutionSTFTLoss(), 2500)
    show(MultiResolutionSTFTLoss([64, 30], [11, 7], [40, 30], w_sc=0.5, w_log_mag=2, w_lin_mag=3, eps=0.01), 300)
