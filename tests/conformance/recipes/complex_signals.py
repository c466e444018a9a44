"""Group `complex`: the STFT and Welch's estimate of complex signals, and the phase vocoder."""

from collections.abc import Iterator

from case_format import Array
from recipes.common import CHAINED, ERROR, Case, Draw, Recipe, Tolerance, stft_keys

ACCUMULATED_PHASE = Tolerance(2e-5, 5e-5)


def transforms(d: Draw) -> Iterator[Case]:
    for peer, n_fft, inverse_keys in (("torch", 256, dict(length=None)), ("scipy", d.odd(21, 61), {})):
        keys = stft_keys(peer, n_fft, d.hop(n_fft))
        label, inverse_keys = f"two_sided_{n_fft}", keys | inverse_keys | dict(two_sided=True)
        yield Case("stft", peer, label, keys, {"x": d.complex(2, n_fft + d.size(1, 50))})
        yield Case("istft", peer, label, inverse_keys, {"spectrum": d.complex(2, 4, n_fft)}, CHAINED)

    keys = stft_keys("torch", 16, 4, pad_mode="constant")
    yield Case("stft", "torch", "two_sided_empty", keys | dict(center=False), {"x": d.complex(2, 0)}, ERROR)
    yield Case("stft", "torch", "two_sided_one_sample", keys, {"x": d.complex(2, 1)})
    yield Case("stft", "torch", "two_sided_nan", keys, {"x": d.with_nan(d.complex(2, 60))})
    keys |= dict(two_sided=True, length=1)
    yield Case("istft", "torch", "two_sided_one_sample", keys, {"spectrum": d.complex(2, 1, 16)})
    keys |= dict(length=None)
    yield Case("istft", "torch", "two_sided_nan", keys, {"spectrum": d.with_nan(d.complex(2, 8, 16))})


def welch(d: Draw) -> Iterator[Case]:
    def case(label: str, x: Array, length: int, **changes: str) -> Case:
        keys = dict(window="hamming", win_length=length, periodic=True, n_fft=length, hop=(length + 1) // 2)
        keys |= dict(sample_rate=8000, scaling="density", detrend="constant", average="mean") | changes
        return Case("welch", "scipy", f"two_sided_{label}", keys, {"x": x}, CHAINED)

    yield case("even", 1j + d.complex(2, d.size(300, 400)), 64)
    yield case("odd_linear", d.complex(d.size(300, 400)), d.odd(31, 51), detrend="linear", scaling="spectrum")
    yield case("one_sample", d.complex(2, 1), 1, detrend=None, window="hann")
    yield case("nan", d.with_nan(d.complex(2, 64)), 16)


def phase_vocoder(d: Draw) -> Iterator[Case]:
    def case(peer: str, label: str, rate: float, spectrum: Array) -> Case:
        keys = dict(n_fft=16, hop=4, rate=rate)
        return Case("phase_vocoder", peer, label, keys, {"spectrum": spectrum}, ACCUMULATED_PHASE)

    yield case("librosa", "slower", 0.7, d.complex(2, d.size(20, 40), 9))
    yield case("torchaudio", "faster_and_long", 1.3, d.complex(d.size(300, 400), 9))
    yield case("librosa", "one_sample", 0.4, d.complex(2, 1, 9))
    yield case("librosa", "empty", 0.8, d.complex(0, 6, 9))
    yield case("torchaudio", "nan", 0.8, d.with_nan(d.complex(2, 6, 9)))


RECIPES: list[Recipe] = [transforms, welch, phase_vocoder]
