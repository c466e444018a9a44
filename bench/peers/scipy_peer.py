"""SciPy's FFT between NumPy's operations."""

from contextlib import AbstractContextManager

import scipy.fft

from .numpy_library import NumpyLibrary


class Scipy(NumpyLibrary):
    fft = scipy.fft

    def threaded_fft(self) -> AbstractContextManager[object]:
        return scipy.fft.set_workers(self.threads)


LIBRARIES = {"scipy": Scipy}
