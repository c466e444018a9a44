"""NumPy's operations around a library's FFT, on a CPU's threads."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

import numpy as np

from .formulas import Array, Formula, Library, Sizes


class NumpyLibrary(Library):
    xp = np

    def __init__(self, on_gpu: bool, threads: int) -> None:
        if on_gpu:
            raise ImportError("it does not run on a GPU")
        self.threads = threads
        self.pool = ThreadPoolExecutor(threads)

    def threaded_fft(self) -> AbstractContextManager[object]:
        """Within this, each transform uses all the threads."""
        raise NotImplementedError

    def ways(self, formula: Formula, size: Sizes) -> list[Formula]:
        def whole(**inputs: Array) -> Array:
            with self.threaded_fft():
                return formula(**inputs)

        # An item fits in the cache, and NumPy's own loops use one thread.
        def by_item(**inputs: Array) -> list[Array]:
            def one(i: int) -> Array:
                return formula(**{name: values[i : i + 1] for name, values in inputs.items()})

            return list(self.pool.map(one, range(size.batch)))

        return [whole, by_item] if size.batch else [whole]
