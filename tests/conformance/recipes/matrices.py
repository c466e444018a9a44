"""Group `matrices`: products and solutions of small matrices, and MVDR beamforming."""

from collections.abc import Iterator

import numpy as np

from case_format import Array
from recipes.common import CHAINED, ERROR, Case, Draw, Recipe


def invertible(d: Draw, batch: int, n: int) -> Array:
    """Well conditioned, but only if rows are exchanged."""
    return (d.complex(batch, n, n) + 3 * np.sqrt(n) * np.eye(n))[:, d.rng.permutation(n)]


def linear_algebra(d: Draw) -> Iterator[Case]:
    for label, batch, n in (("small", 5, d.size(2, 6)), ("largest", 1, 32), ("one_sample", 2, 1), ("empty", 0, 3)):
        a, b = invertible(d, batch, n), d.complex(batch, n, d.size(1, 4))
        yield Case("matmul", "numpy", label, {}, {"a": a[:, : (n + 1) // 2], "b": b})
        yield Case("solve", "numpy", label, {}, {"a": a, "b": b}, CHAINED)
    for op in ("matmul", "solve"):
        yield Case(op, "numpy", "nan", {}, {"a": d.with_nan(invertible(d, 2, 4)), "b": d.complex(2, 4, 2)}, CHAINED)
        yield Case(op, "numpy", "mismatched", {}, {"a": invertible(d, 2, 4), "b": d.complex(2, 3, 2)}, ERROR)
    yield Case("matmul", "numpy", "no_terms", {}, {"a": d.complex(2, 3, 0), "b": d.complex(2, 0, 2)})


def beamforming(d: Draw) -> Iterator[Case]:
    def covariance(microphones: int) -> Array:
        samples = d.complex(2, bins, microphones, 8 * microphones)
        return samples @ samples.conj().swapaxes(-1, -2)

    bins = 5
    for label, microphones, frames in (("four", 4, 20), ("one_sample", 2, 1), ("empty", 2, 0), ("nan", 3, 6)):
        spectrum = d.complex(2, microphones, frames, bins)
        inputs = {"spectrum": d.with_nan(spectrum) if label == "nan" else spectrum}
        yield Case("spatial_covariance", "torchaudio", label, {}, inputs | {"mask": d.uniform(0, 1, 2, frames, bins)})
        inputs |= {"speech": covariance(microphones), "noise": covariance(microphones)}
        yield Case("mvdr", "torchaudio", label, dict(reference=d.size(0, microphones - 1)), inputs, CHAINED)
    yield Case("spatial_covariance", "torchaudio", "unmasked", {}, {"spectrum": d.complex(2, 3, 15, bins)})


RECIPES: list[Recipe] = [linear_algebra, beamforming]
