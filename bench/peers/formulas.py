"""Each workload, written once over the few operations in which the libraries differ."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any
Formula = Callable[..., Array]

GRIFFIN_LIM_WINDOW = 1100
GRIFFIN_LIM_MOMENTUM = 0.99

# As in baselines/across_frames.hpp.
NOISE_POWER = 50.0
WIENER_SMOOTHING = 0.98
SMOOTHED_FRAMES = 5
PCEN_WEIGHT, PCEN_EPSILON, PCEN_GAIN, PCEN_BIAS = 0.025, 1e-6, 0.98, 2.0

# As in workloads/filters.cpp.
FROM_RATE, TO_RATE = 44100, 16000
LOW_PASS = {"N": 8, "Wn": 2000, "fs": 16000, "output": "sos"}

Step = Callable[[Array, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Sizes:
    n_fft: int = 0
    hop: int = 0
    batch: int = 0
    frames: int = 0
    iterations: int = 0


class Library:
    """An array library, with NumPy's way of doing each thing unless it has a better one."""

    xp: Any
    fft: Any

    def upload(self, values: np.ndarray) -> Array:
        return self.xp.asarray(values)

    def download(self, values: Array) -> np.ndarray:
        return np.asarray(values)

    def wait_for(self, result: Array) -> None:
        pass

    def peak_bytes(self, call: Callable[[], Array]) -> int | None:
        """The most that a call has allocated at once, with its results, if the library can tell."""
        return None

    def tolerance(self, kind: str) -> float:
        """How far a result may be from phasor's. PyTorch's CTC adds logarithms in the thousands in float32."""
        return {"griffin_lim": 1e-3, "ctc_loss": 1e-2, "stft_loss_gradient": 1e-2}.get(kind, 1e-4)

    def compile(self, function: Formula) -> Formula:
        return function

    def formulas(self, size: Sizes) -> object:
        """Has a method for each workload that the library can do."""
        return Formulas(self, size)

    def ways(self, formula: Formula, size: Sizes) -> list[Formula]:
        """The ways to apply a formula, of which the fastest counts."""
        return [formula if size.iterations else self.compile(formula)]

    def frame(self, x: Array, length: int, hop: int) -> Array:
        shape = (x.shape[0], (x.shape[1] - length) // hop + 1, length)
        return self.xp.lib.stride_tricks.as_strided(x, shape, (x.strides[0], hop * x.strides[1], x.strides[1]))

    def windowed(self, frames: Array, window: Array) -> Array:
        return frames * window

    def pad(self, x: Array, before: int, after: int, mode: str) -> Array:
        return self.xp.pad(x, [(0, 0)] * (x.ndim - 1) + [(before, after)], mode)

    def polar(self, magnitude: Array, phase: Array) -> Array:
        spectrum = self.xp.empty(magnitude.shape, np.complex64)
        spectrum.real, spectrum.imag = magnitude * self.xp.cos(phase), magnitude * self.xp.sin(phase)
        return spectrum

    def scale(self, spectrum: Array, gain: Array) -> Array:
        return spectrum * gain

    def power(self, spectrum: Array) -> Array:
        return spectrum.real**2 + spectrum.imag**2

    def add_shifted(self, blocks: Array) -> Array:
        """[batch, frames, k, hop] to [batch, frames + k - 1, hop], with block i of each frame moved on by i."""
        batch, frames, count, hop = blocks.shape
        total = self.zeros((batch, frames + count - 1, hop))
        for i in range(count):
            total[:, i : i + frames] += blocks[:, :, i]
        return total

    def zeros(self, shape: tuple[int, ...]) -> Array:
        return self.xp.zeros(shape, np.float32)

    def scan(self, step: Step, state: Array, values: Array) -> Array:
        """What `state, result = step(state, frame)` gives for each frame of [batch, frames, bins]."""
        results = []
        for frame in range(values.shape[1]):
            state, result = step(state, values[:, frame])
            results.append(result)
        return self.xp.stack(results, 1)


def hann(length: int, n_fft: int) -> np.ndarray:
    window = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(length) / length)
    before = (n_fft - length) // 2
    return np.pad(window, (before, n_fft - length - before)).astype(np.float32)


class Formulas:
    """A method makes its tables, as a user would once, and returns a function of the inputs that change."""

    def __init__(self, library: Library, size: Sizes) -> None:
        self.ops = library
        self.size = size

    def stft(self) -> Formula:
        return self._forward(self.size.n_fft)

    def synthesis(self) -> Formula:
        inverse = self._inverse(self.size.n_fft)
        return lambda magnitude, phase: inverse(self.ops.polar(magnitude, phase))

    def istft(self) -> Formula:
        inverse = self._centred_inverse(self.size.n_fft)
        return lambda magnitude, phase: inverse(self.ops.polar(magnitude, phase))

    def mask(self) -> Formula:
        stft, inverse = self.stft(), self._inverse(self.size.n_fft)
        return lambda x, gain: inverse(self.ops.scale(stft(x), gain))

    mask_runtime = mask

    def log_mel(self, weights: Array) -> Formula:
        ops, stft = self.ops, self.stft()
        return lambda x: ops.xp.log10(ops.xp.clip(ops.power(stft(x)) @ weights.T, 1e-10, None))

    def mask_bins_first(self) -> Formula:
        mask = self.mask()
        return lambda x, gain: mask(x, gain.swapaxes(1, 2))

    def log_mel_bins_first(self, weights: Array) -> Formula:
        ops, stft = self.ops, self.stft()
        return lambda x: ops.xp.log10(ops.xp.clip(weights @ ops.power(stft(x)).swapaxes(1, 2), 1e-10, None))

    def griffin_lim(self) -> Formula:
        stft, inverse = self._forward(GRIFFIN_LIM_WINDOW), self._centred_inverse(GRIFFIN_LIM_WINDOW)
        margin, pull = self.size.n_fft // 2, GRIFFIN_LIM_MOMENTUM / (1 + GRIFFIN_LIM_MOMENTUM)

        def step(magnitude: Array, signal: Array, previous: Array) -> Array:
            spectrum = stft(self.ops.pad(signal - pull * previous, margin, margin, "reflect"))
            return inverse(self.ops.scale(spectrum, magnitude / (self.ops.power(spectrum) + 1e-32) ** 0.5))

        compiled = self.ops.compile(step)

        def formula(magnitude: Array) -> Array:
            signal = inverse(magnitude + 0j)
            previous = 0 * signal
            for _ in range(self.size.iterations):
                signal, previous = compiled(magnitude, signal, previous), signal
            return signal

        return formula

    def wiener(self) -> Formula:
        ops, stft, inverse = self.ops, self.stft(), self._inverse(self.size.n_fft)

        def formula(x: Array) -> Array:
            spectrum = stft(x)
            power = ops.power(spectrum)
            return inverse(ops.scale(spectrum, ops.scan(self._wiener_step, 0 * power[:, 0], power)))

        return formula

    def smooth(self) -> Formula:
        ops, stft, inverse = self.ops, self.stft(), self._inverse(self.size.n_fft)
        frames, reach = self.size.frames, SMOOTHED_FRAMES // 2

        def formula(x: Array) -> Array:
            spectrum = stft(x)
            power = ops.power(spectrum)
            margin = ops.zeros((power.shape[0], reach, power.shape[2]))
            gain = ops.xp.concatenate([margin, power / (power + NOISE_POWER), margin], 1)
            return inverse(
                ops.scale(spectrum, sum(gain[:, i : i + frames] for i in range(SMOOTHED_FRAMES)) / SMOOTHED_FRAMES)
            )

        return formula

    def pcen(self, weights: Array) -> Formula:
        ops, stft = self.ops, self.stft()

        def follow(level: Array, energy: Array) -> tuple[Array, Array]:
            level = level + PCEN_WEIGHT * (energy - level)
            return level, level

        def formula(x: Array) -> Array:
            energy = ops.power(stft(x)) @ weights.T
            level = ops.scan(follow, 0 * energy[:, 0] + 1, energy)
            return ops.xp.sqrt(energy / (PCEN_EPSILON + level) ** PCEN_GAIN + PCEN_BIAS)

        return formula

    def noise_profile(self) -> Formula:
        stft = self.stft()
        return lambda x: self.ops.power(stft(x)).mean(1)

    def stream(self, earlier: Array) -> Formula:
        """Each call takes the state that the earlier samples left, and is spared storing the next."""
        ops, n, hop = self.ops, self.size.n_fft, self.size.hop
        window = ops.upload(hann(n, n))

        def push(kept: Array, clean: Array, tail: Array, chunk: Array) -> tuple[Array, ...]:
            samples = ops.xp.concatenate([kept, chunk], 1)
            spectrum = ops.fft.rfft(samples * window)
            clean, gain = self._wiener_step(clean, ops.power(spectrum))
            sums = ops.fft.irfft(ops.scale(spectrum, gain), n) * window + ops.pad(tail, 0, hop, "constant")
            return samples[:, hop:], clean, sums[:, hop:], sums[:, :hop]

        state = [earlier[:, : n - hop], ops.zeros((1, n // 2 + 1)), ops.zeros((1, n - hop))]
        for start in range(n - hop, earlier.shape[1], hop):
            *state, _ = push(state[0], state[1], state[2], earlier[:, start : start + hop])
        return lambda x: push(state[0], state[1], state[2], x)[-1]

    def convolution(self, kernel: Array) -> Formula:
        fft = self.ops.fft
        response = fft.rfft2(kernel)
        return lambda x: fft.irfft2(fft.rfft2(x) * response, tuple(x.shape))

    def fir(self, taps: Array) -> Formula:
        ops, n, hop = self.ops, self.size.n_fft, self.size.hop
        response = ops.fft.rfft(taps, n)
        return lambda x: ops.fft.irfft(ops.fft.rfft(ops.frame(x, n, hop)) * response, n)[..., n - hop :].reshape(1, -1)

    def _wiener_step(self, clean: Array, power: Array) -> tuple[Array, Array]:
        excess = self.ops.xp.clip(power - NOISE_POWER, 0, None)
        estimate = WIENER_SMOOTHING * clean + (1 - WIENER_SMOOTHING) * excess
        gain = estimate / (estimate + NOISE_POWER)
        return gain * gain * power, gain

    def _forward(self, window_length: int) -> Formula:
        ops, n, hop = self.ops, self.size.n_fft, self.size.hop
        window = ops.upload(hann(window_length, n))
        return lambda x: ops.fft.rfft(ops.windowed(ops.frame(x, n, hop), window))

    def _inverse(self, window_length: int) -> Formula:
        ops, n, hop = self.ops, self.size.n_fft, self.size.hop
        window, length = ops.upload(hann(window_length, n)), (self.size.frames - 1) * hop + n

        def formula(spectrum: Array) -> Array:
            frames = ops.fft.irfft(spectrum, n) * window
            if n % hop:
                frames = ops.pad(frames, 0, -n % hop, "constant")
            batch, count, _ = frames.shape
            return ops.add_shifted(frames.reshape(batch, count, -1, hop)).reshape(batch, -1)[:, :length]

        return formula

    def _centred_inverse(self, window_length: int) -> Formula:
        n, hop, frames = self.size.n_fft, self.size.hop, self.size.frames
        envelope, squares = np.zeros((frames - 1) * hop + n), hann(window_length, n) ** 2
        for frame in range(frames):
            envelope[frame * hop : frame * hop + n] += squares
        scale = self.ops.upload((1 / envelope[n // 2 : -n // 2]).astype(np.float32))
        inverse = self._inverse(window_length)
        return lambda spectrum: inverse(spectrum)[:, n // 2 : -n // 2] * scale


class SignalFormulas(Formulas):
    """For a library that has the functions of scipy.signal too."""

    def __init__(self, library: Library, size: Sizes, signal: Any) -> None:
        super().__init__(library, size)
        self.signal = signal

    def resample(self) -> Formula:
        return lambda x: self.signal.resample_poly(x, TO_RATE, FROM_RATE, axis=-1)

    def iir(self) -> Formula:
        sections = self.signal.butter(**LOW_PASS).astype(np.float32)
        return lambda x: self.signal.sosfilt(sections, x)
