"""Fused, differentiable STFT layers. Spectra are [..., bins, frames], as torch.stft gives them."""

import importlib.util
import inspect
import math

import torch
from torch import Tensor

__all__ = ["SpectralMask", "Synthesis"]

_library = importlib.util.find_spec("phasor_torch._C")
if _library is None:
    raise ImportError("phasor_torch has not been built, so install it with pip")
torch.ops.load_library(_library.origin)
_ops = torch.ops.phasor_torch


def _fake_mask(x: Tensor, mask: Tensor, *settings: object) -> Tensor:
    if mask.device != x.device:
        raise ValueError(f"x is on {x.device}, but mask is on {mask.device}")
    return x.new_empty(x.shape)


def _fake_synthesize(magnitude: Tensor, phase: Tensor, length: int, *settings: object) -> Tensor:
    if phase.device != magnitude.device:
        raise ValueError(f"magnitude is on {magnitude.device}, but phase is on {phase.device}")
    return phase.new_empty(phase.shape[0], length)


# With the shapes in symbols, torch.compile makes one graph for all lengths. An older PyTorch makes one for each.
if "allow_override" in inspect.signature(torch.library.register_fake).parameters:
    torch.library.register_fake("phasor_torch::mask", _fake_mask, allow_override=True)
    torch.library.register_fake("phasor_torch::synthesize", _fake_synthesize, allow_override=True)


class _StftLayer(torch.nn.Module):
    def __init__(
        self,
        n_fft: int,
        hop_length: int,
        window: Tensor,
        *,
        center: bool = True,
        pad_mode: str = "reflect",
        normalized: bool = False,
    ) -> None:
        """The arguments are those of torch.stft. The window is copied, and serves every device and precision."""
        super().__init__()
        if window.ndim != 1 or window.is_complex() or window.requires_grad:
            raise ValueError("the window must be a real vector that needs no gradient")
        self.bins = n_fft // 2 + 1
        self._settings = (n_fft, hop_length, tuple(window.double().tolist()), center, pad_mode, normalized)
        _ops.check_framing(*self._settings)

    def _hop_and_overhang(self) -> tuple[int, int]:
        """The hop, and how many samples one frame takes, not counting the padding."""
        n_fft, hop, _, center, *_ = self._settings
        return hop, n_fft % 2 if center else n_fft


class SpectralMask(_StftLayer):
    """istft(stft(x) * mask), as long as x. Neither pass stores the spectrum."""

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x is [..., samples]. The mask is real or complex, and broadcasts with [..., bins, frames]."""
        if x.ndim == 0:
            raise ValueError("x must be [..., samples], not a scalar")
        samples, (hop, overhang) = x.shape[-1], self._hop_and_overhang()
        spectrum = (self.bins, max(1 + (samples - overhang) // hop, 0))
        batch = _batch_shape("the spectrum of x", (*x.shape[:-1], *spectrum), "the mask", mask.shape, spectrum)
        y = _ops.mask(_flat(x, batch, (samples,)), _flat(mask, batch, spectrum).mT, *self._settings)
        return y.view(*batch, samples)


class Synthesis(_StftLayer):
    """istft(polar(magnitude, phase)). Neither pass stores the spectrum."""

    def forward(self, magnitude: Tensor, phase: Tensor, length: int | None = None) -> Tensor:
        """The two broadcast to [..., bins, frames]. The length is that of torch.istft."""
        frames = max(t.shape[-1] if t.ndim > 0 else 1 for t in (magnitude, phase))
        spectrum = (self.bins, frames)
        batch = _batch_shape("the magnitude", magnitude.shape, "the phase", phase.shape, spectrum)
        if length is None:
            hop, overhang = self._hop_and_overhang()
            length = (frames - 1) * hop + overhang if frames > 0 else 0
        if length < 0:
            raise ValueError(f"the length must be at least 0, not {length}")
        magnitude, phase = _flat(magnitude, batch, spectrum).mT, _flat(phase, batch, spectrum).mT
        return _ops.synthesize(magnitude, phase, length, *self._settings).view(*batch, length)


def _batch_shape(
    name: str, shape: tuple[int, ...], other_name: str, other: tuple[int, ...], spectrum: tuple[int, int]
) -> torch.Size:
    try:
        whole = torch.broadcast_shapes(shape, other)
    except RuntimeError:
        whole = torch.Size()
    if whole[-2:] != spectrum:
        raise ValueError(
            f"{name} {tuple(shape)} and {other_name} {tuple(other)} must broadcast to "
            f"[..., {spectrum[0]} bins, {spectrum[1]} frames]"
        )
    return whole[:-2]


def _flat(t: Tensor, batch: torch.Size, item: tuple[int, ...]) -> Tensor:
    """With one batch axis. This copies only if several cannot be merged, and autograd undoes the broadcast."""
    return t.expand(*batch, *item).reshape(math.prod(batch), *item)
