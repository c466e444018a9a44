"""CuPy, with an elementwise kernel where NumPy's way would make several passes."""

import cupy
import cupyx.scipy.signal
import numpy as np

from .formulas import Array, Library, SignalFormulas, Sizes


class Cupy(Library):
    xp, fft = cupy, cupy.fft

    def __init__(self, on_gpu: bool, threads: int) -> None:
        if not on_gpu:
            raise ImportError("it needs a GPU")
        body = "float s, c; sincosf(phase, &s, &c); z = complex<float>(magnitude * c, magnitude * s);"
        self.polar_kernel = cupy.ElementwiseKernel(
            "float32 magnitude, float32 phase", "complex64 z", body, "from_polar"
        )
        body = "power = z.real() * z.real() + z.imag() * z.imag();"
        self.power_kernel = cupy.ElementwiseKernel("complex64 z", "float32 power", body, "to_power")

    def formulas(self, size: Sizes) -> object:
        return SignalFormulas(self, size, cupyx.scipy.signal)

    def download(self, values: Array) -> np.ndarray:
        return cupy.asnumpy(values)

    def wait_for(self, result: Array) -> None:
        cupy.cuda.Device().synchronize()

    def polar(self, magnitude: Array, phase: Array) -> Array:
        return self.polar_kernel(magnitude, phase)

    def power(self, spectrum: Array) -> Array:
        return self.power_kernel(spectrum)


LIBRARIES = {"cupy": Cupy}
