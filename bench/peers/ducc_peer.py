"""DUCC's FFT between NumPy's operations."""

from collections.abc import Iterator
from contextlib import contextmanager

import ducc0
import numpy as np

from .formulas import Array
from .numpy_library import NumpyLibrary


class Transforms:
    """NumPy's names for DUCC's transforms. Every spectrum that is inverted is a temporary, and may be overwritten."""

    threads = 1

    def rfft(self, x: Array, n: int | None = None) -> Array:
        if n:
            x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, n - x.shape[-1])])
        return ducc0.fft.r2c(x, [-1], nthreads=self.threads)

    def irfft(self, spectrum: Array, n: int) -> Array:
        return self._inverse(spectrum, [-1], n)

    def rfft2(self, x: Array) -> Array:
        return ducc0.fft.r2c(x, [-2, -1], nthreads=self.threads)

    def irfft2(self, spectrum: Array, shape: tuple[int, int]) -> Array:
        return self._inverse(spectrum, [-2, -1], shape[-1])

    def _inverse(self, spectrum: Array, axes: list[int], n: int) -> Array:
        out = ducc0.misc.empty_noncritical((*spectrum.shape[:-1], n), np.float32)
        return ducc0.fft.c2r(
            spectrum, axes, n, forward=False, inorm=2, out=out, nthreads=self.threads, allow_overwriting_input=True
        )


class Ducc(NumpyLibrary):
    def __init__(self, on_gpu: bool, threads: int) -> None:
        super().__init__(on_gpu, threads)
        self.fft = Transforms()
        ducc0.misc.resize_thread_pool(threads)

    def windowed(self, frames: Array, window: Array) -> Array:
        """DUCC transforms several rows at once, which is slow if they are a multiple of 4096 bytes apart."""
        return np.multiply(frames, window, out=ducc0.misc.empty_noncritical(frames.shape, np.float32))

    @contextmanager
    def threaded_fft(self) -> Iterator[None]:
        self.fft.threads = self.threads
        try:
            yield
        finally:
            self.fft.threads = 1


LIBRARIES = {"ducc": Ducc}
