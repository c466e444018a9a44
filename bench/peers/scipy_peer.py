"""SciPy's FFT between NumPy's operations."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.fft

from .formulas import Array, Formula, Library, Sizes


class Scipy(Library):
    xp, fft = np, scipy.fft

    def __init__(self, on_gpu: bool, threads: int) -> None:
        if on_gpu:
            raise ImportError("it does not run on a GPU")
        self.threads = threads
        self.pool = ThreadPoolExecutor(threads)

    def ways(self, formula: Formula, size: Sizes) -> list[Formula]:
        def whole(**inputs: Array) -> Array:
            with scipy.fft.set_workers(self.threads):
                return formula(**inputs)

        # An item fits in the cache, and NumPy's own loops use one thread.
        def by_item(**inputs: Array) -> list[Array]:
            def one(i: int) -> Array:
                return formula(**{name: values[i : i + 1] for name, values in inputs.items()})

            return list(self.pool.map(one, range(size.batch)))

        return [whole, by_item] if size.batch else [whole]


LIBRARIES = {"scipy": Scipy}
