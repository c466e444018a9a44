"""PyTorch, eager and compiled, and torchaudio's ready-made transforms."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np
import torch

from .formulas import (
    FROM_RATE,
    GRIFFIN_LIM_MOMENTUM,
    GRIFFIN_LIM_WINDOW,
    TO_RATE,
    Array,
    Formula,
    Formulas,
    Library,
    Sizes,
    Step,
    hann,
)

# As in workloads/gradients.cpp: each FFT length, hop and window length.
LOSS_RESOLUTIONS = ((1024, 120, 600), (2048, 240, 1200), (512, 50, 240))


class WholeBatch(partial):
    """A formula that cannot take one item at a time."""


class TorchFormulas(Formulas):
    def mask_gradient(self) -> Formula:
        framing = self._framing(self.size.n_fft, self.size.hop, self.size.n_fft)

        def formula(x: Array, g: Array, gain: Array) -> Array:
            x, gain = x.detach().requires_grad_(), gain.detach().requires_grad_()
            y = torch.istft(torch.stft(x, **framing, return_complex=True) * gain.mT, **framing)
            return torch.autograd.grad(y, (x, gain), g)[0]

        return formula

    def log_mel_gradient(self, weights: Array) -> Formula:
        framing = self._framing(self.size.n_fft, self.size.hop, self.size.n_fft)

        def formula(x: Array, g: Array) -> Array:
            x = x.detach().requires_grad_()
            power = self.ops.power(torch.stft(x, **framing, return_complex=True).mT)
            return torch.autograd.grad((power @ weights.T).clamp(min=1e-10).log10(), x, g)[0]

        return formula

    def stft_loss_gradient(self) -> Formula:
        """auraloss's formula, without the phases that it computes and does not use."""
        framings = [self._framing(*resolution) for resolution in LOSS_RESOLUTIONS]

        def magnitude(signal: Array, framing: dict[str, Array]) -> Array:
            return self.ops.power(torch.stft(signal, **framing, return_complex=True)).clamp(min=1e-8).sqrt()

        def distance(a: Array, b: Array) -> Array:
            return (b - a).norm() / b.norm() + torch.nn.functional.l1_loss(a.log(), b.log())

        def formula(x: Array, target: Array) -> Array:
            x = x.detach().requires_grad_()
            terms = [distance(magnitude(x, framing), magnitude(target, framing)) for framing in framings]
            return torch.autograd.grad(torch.stack(terms).mean(), x)[0]

        return WholeBatch(formula)

    def _framing(self, n_fft: int, hop: int, width: int) -> dict[str, Array]:
        return {"n_fft": n_fft, "hop_length": hop, "win_length": width, "window": self.ops.upload(hann(width, width))}

    def ctc_loss(self) -> Formula:
        def formula(logits: Array, labels: Array) -> Array:
            logits = logits.detach().requires_grad_()
            batch, frames, _ = logits.shape
            scores = logits.log_softmax(-1).transpose(0, 1)
            lengths = (frames,) * batch, (labels.shape[1],) * batch
            loss = torch.nn.functional.ctc_loss(scores, labels.long(), *lengths, reduction="sum")
            return torch.autograd.grad(loss, logits)[0]

        return formula


class Torch(Library):
    xp, fft = torch, torch.fft

    def __init__(self, on_gpu: bool, threads: int) -> None:
        if on_gpu and not torch.cuda.is_available():
            raise ImportError("it finds no GPU")
        torch.set_num_threads(threads)
        self.device = "cuda" if on_gpu else "cpu"

    def upload(self, values: np.ndarray) -> Array:
        return torch.from_numpy(values).to(self.device)

    def download(self, values: Array) -> np.ndarray:
        return values.cpu().numpy()

    def wait_for(self, result: Array) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def formulas(self, size: Sizes) -> object:
        return TorchFormulas(self, size)

    def ways(self, formula: Formula, size: Sizes) -> list[Formula]:
        ways = super().ways(formula, size)

        def by_item(**inputs: Array) -> list[Array]:  # an item fits in a CPU's cache
            return [ways[0](**{name: values[i : i + 1] for name, values in inputs.items()}) for i in range(size.batch)]

        splits = self.device == "cpu" and size.batch > 1 and not isinstance(formula, WholeBatch)
        return [*ways, by_item] if splits else ways

    def peak_bytes(self, call: Callable[[], Array]) -> int | None:
        if self.device == "cuda":
            torch.cuda.reset_peak_memory_stats()
            before = torch.cuda.memory_allocated()
            call()
            return torch.cuda.max_memory_allocated() - before
        with torch.autograd.profiler.profile(profile_memory=True) as profile:
            call()
        changes = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
        return max(accumulate((event.nbytes() for event in sorted(changes, key=lambda e: e.start_ns())), initial=0))

    def frame(self, x: Array, length: int, hop: int) -> Array:
        return x.unfold(-1, length, hop)

    def pad(self, x: Array, before: int, after: int, mode: str) -> Array:
        return torch.nn.functional.pad(x, (before, after), mode)

    def polar(self, magnitude: Array, phase: Array) -> Array:
        if self.device == "cpu":  # where torch.polar is not vectorised
            return torch.complex(magnitude * phase.cos(), magnitude * phase.sin())
        return torch.polar(magnitude, phase)

    def zeros(self, shape: tuple[int, ...]) -> Array:
        return torch.zeros(shape, device=self.device)


class CompiledTorch(Torch):
    """The compiler fuses only real arithmetic, so complex values are taken as pairs."""

    def formulas(self, size: Sizes) -> object:
        torch.compiler.reset()  # or else the formulas that workloads share would reach the limit on recompiling
        return Formulas(self, size)

    def compile(self, function: Formula) -> Formula:
        return torch.compile(function, dynamic=False)

    def polar(self, magnitude: Array, phase: Array) -> Array:
        return torch.view_as_complex(torch.stack([magnitude * phase.cos(), magnitude * phase.sin()], -1))

    def scale(self, spectrum: Array, gain: Array) -> Array:
        return torch.view_as_complex(torch.view_as_real(spectrum) * gain[..., None])

    def power(self, spectrum: Array) -> Array:
        return torch.view_as_real(spectrum).square().sum(-1)

    @torch.compiler.disable  # or else the loop over frames would be unrolled
    def scan(self, step: Step, state: Array, values: Array) -> Array:
        return super().scan(self.compile(step), state, values)


class Transforms:
    """torchaudio's spectra are [bins, frames], which a transposed view gives for nothing."""

    def __init__(self, library: "Torchaudio", size: Sizes) -> None:
        self.library, self.transforms, self.device = library, library.transforms, library.device
        self.size = size
        self.framing = {"n_fft": size.n_fft, "hop_length": size.hop}

    def stft(self) -> Formula:
        transform = self.transforms.Spectrogram(**self.framing, power=None, center=False).to(self.device)
        return lambda x: transform(x).mT

    def istft(self) -> Formula:
        transform = self.transforms.InverseSpectrogram(**self.framing).to(self.device)
        return lambda magnitude, phase: transform(self.library.polar(magnitude, phase).mT)

    def log_mel(self, weights: Array) -> Formula:
        features = self.log_mel_bins_first(weights)
        return lambda x: features(x).mT

    def log_mel_bins_first(self, weights: Array) -> Formula:
        transform = self.transforms.MelSpectrogram(**self.framing, n_mels=len(weights), center=False).to(self.device)
        transform.mel_scale.fb.copy_(weights.T)
        return lambda x: transform(x).clamp(min=1e-10).log10()

    def griffin_lim(self) -> Formula:
        transform = self.transforms.GriffinLim(
            **self.framing,
            win_length=GRIFFIN_LIM_WINDOW,
            n_iter=self.size.iterations,
            momentum=GRIFFIN_LIM_MOMENTUM,
            power=1,
            rand_init=False,
        ).to(self.device)
        return lambda magnitude: transform(magnitude.mT)

    def resample(self) -> Formula:
        transform = self.transforms.Resample(FROM_RATE, TO_RATE).to(self.device)
        return lambda x: transform(x)


class Torchaudio(Torch):
    def __init__(self, on_gpu: bool, threads: int) -> None:
        import torchaudio

        super().__init__(on_gpu, threads)
        self.transforms = torchaudio.transforms

    def formulas(self, size: Sizes) -> object:
        return Transforms(self, size)

    def tolerance(self, kind: str) -> float:
        """It resamples with a shorter filter than SciPy's, which passes another part of the noise near the cutoff."""
        return 0.1 if kind == "resample" else super().tolerance(kind)


LIBRARIES = {"torch": Torch, "torch-compiled": CompiledTorch, "torchaudio": Torchaudio}
