"""SciPy's FFT and filters between NumPy's operations."""

from contextlib import AbstractContextManager

import scipy.fft
import scipy.signal

from .formulas import SignalFormulas, Sizes
from .numpy_library import NumpyLibrary


class Scipy(NumpyLibrary):
    fft = scipy.fft

    def formulas(self, size: Sizes) -> object:
        return SignalFormulas(self, size, scipy.signal)

    def threaded_fft(self) -> AbstractContextManager[object]:
        return scipy.fft.set_workers(self.threads)


LIBRARIES = {"scipy": Scipy}
