"""JAX under jit, with framing and overlap-add as slices and pads, which XLA fuses."""

import jax
import jax.numpy as jnp
import numpy as np

from .formulas import Array, Formula, Library, Step


class Jax(Library):
    xp, fft = jnp, jnp.fft

    def __init__(self, on_gpu: bool, threads: int) -> None:
        jax.config.update("jax_default_matmul_precision", "highest")  # not TF32
        try:
            self.device = jax.devices("gpu" if on_gpu else "cpu")[0]
        except RuntimeError as error:
            raise ImportError("it finds no GPU") from error

    def upload(self, values: np.ndarray) -> Array:
        return jax.device_put(values, self.device)

    def wait_for(self, result: Array) -> None:
        result.block_until_ready()

    def compile(self, function: Formula) -> Formula:
        return jax.jit(function)

    def frame(self, x: Array, length: int, hop: int) -> Array:
        frames, count = (x.shape[1] - length) // hop + 1, -(-length // hop)
        blocks = self.pad(x, 0, -length % hop, "constant")[:, : (frames + count - 1) * hop].reshape(x.shape[0], -1, hop)
        return jnp.concatenate([blocks[:, i : i + frames] for i in range(count)], axis=-1)[..., :length]

    def polar(self, magnitude: Array, phase: Array) -> Array:
        return jax.lax.complex(magnitude * jnp.cos(phase), magnitude * jnp.sin(phase))

    def scan(self, step: Step, state: Array, values: Array) -> Array:
        return jax.lax.scan(step, state, values.swapaxes(0, 1), unroll=8)[1].swapaxes(0, 1)

    def add_shifted(self, blocks: Array) -> Array:
        count = blocks.shape[2]
        return sum(jnp.pad(blocks[:, :, i], ((0, 0), (i, count - 1 - i), (0, 0))) for i in range(count))


LIBRARIES = {"jax": Jax}
