"""Fused, differentiable STFT layers. Spectra are [..., bins, frames], as torch.stft gives them."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from phasor_torch._C import Transform

__all__ = ["SpectralMask", "Synthesis"]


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
        self._settings = (n_fft, hop_length, window.double().tolist(), center, pad_mode, normalized)
        self._transform = Transform(*self._settings)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_transform": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({**state, "_transform": Transform(*state["_settings"])})


class SpectralMask(_StftLayer):
    """istft(stft(x) * mask), as long as x. Neither pass stores the spectrum."""

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x is [..., samples]. The mask is real or complex, and broadcasts with [..., bins, frames]."""
        _check_types("x", x, "the mask", mask, may_be_complex=True)
        if x.ndim == 0:
            raise ValueError("x must be [..., samples], not a scalar")
        samples = x.shape[-1]
        spectrum = (self.bins, self._transform.frames(samples))
        batch = _batch_shape("the spectrum of x", (*x.shape[:-1], *spectrum), "the mask", mask.shape, spectrum)
        y = _Mask.apply(_flat(x, batch, (samples,)), _flat(mask, batch, spectrum), self._transform)
        return y.view(*batch, samples)


class Synthesis(_StftLayer):
    """istft(polar(magnitude, phase)). Neither pass stores the spectrum."""

    def forward(self, magnitude: Tensor, phase: Tensor, length: int | None = None) -> Tensor:
        """The two broadcast to [..., bins, frames]. The length is that of torch.istft."""
        _check_types("the magnitude", magnitude, "the phase", phase, may_be_complex=False)
        frames = max(t.shape[-1] if t.ndim > 0 else 1 for t in (magnitude, phase))
        spectrum = (self.bins, frames)
        batch = _batch_shape("the magnitude", magnitude.shape, "the phase", phase.shape, spectrum)
        length = self._transform.samples(frames) if length is None else length
        if length < 0:
            raise ValueError(f"the length must be at least 0, not {length}")
        y = _Synthesize.apply(_flat(magnitude, batch, spectrum), _flat(phase, batch, spectrum), length, self._transform)
        return y.view(*batch, length)


class _Mask(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor, transform: Transform) -> Tensor:
        ctx.save_for_backward(x, mask)
        ctx.transform = transform
        return transform.mask(x, mask)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        (x, mask), g = ctx.saved_tensors, _stored(g)
        grad_x = ctx.transform.mask_grad_x(g, mask) if ctx.needs_input_grad[0] else None
        grad_mask = ctx.transform.mask_grad_gains(g, x, mask) if ctx.needs_input_grad[1] else None
        return grad_x, grad_mask, None


class _Synthesize(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, magnitude: Tensor, phase: Tensor, length: int, transform: Transform) -> Tensor:
        ctx.save_for_backward(magnitude, phase)
        ctx.transform = transform
        return transform.synthesize(magnitude, phase, length)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        return *ctx.transform.synthesize_grads(_stored(g), *ctx.saved_tensors), None, None


def _check_types(name: str, t: Tensor, other_name: str, other: Tensor, *, may_be_complex: bool) -> None:
    if t.dtype not in (torch.float32, torch.float64):
        raise TypeError(f"{name} must be float32 or float64, not {t.dtype}")
    if other.dtype != t.dtype and not (may_be_complex and other.dtype == t.dtype.to_complex()):
        raise TypeError(f"{name} is {t.dtype}, so {other_name} cannot be {other.dtype}")
    if other.device != t.device:
        raise ValueError(f"{name} is on {t.device}, but {other_name} is on {other.device}")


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


def _stored(t: Tensor) -> Tensor:
    """PyTorch's conj() only sets a flag, which a reader of the memory would miss."""
    return t.resolve_conj().resolve_neg()


def _flat(t: Tensor, batch: torch.Size, item: tuple[int, ...]) -> Tensor:
    """With one batch axis. This copies only if several cannot be merged, and autograd undoes the broadcast."""
    return _stored(t).expand(*batch, *item).reshape(batch.numel(), *item)
