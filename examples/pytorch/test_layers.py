"""The layers against torch.stft, torch.istft and autograd, on each kind of device."""

import copy
import itertools
import pickle
import unittest
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.testing import CompileCounterWithBackend

from phasor_torch import SpectralMask, Synthesis
from train import train

Framing = dict[str, Any]

TOLERANCE = {torch.float32: 2e-6, torch.float64: 1e-14}
SMALL: Framing = {"n_fft": 16, "hop_length": 6, "window": torch.hann_window(16)}
FUSED: Framing = {"n_fft": 512, "hop_length": 128, "window": torch.hann_window(512)}
FRAMINGS: list[Framing] = [
    FUSED,
    {"n_fft": 1024, "hop_length": 275, "window": torch.hann_window(800), "pad_mode": "constant"},
    {"n_fft": 400, "hop_length": 160, "window": torch.hann_window(400).sqrt(), "normalized": True},
    {"n_fft": 512, "hop_length": 100, "window": torch.hamming_window(512), "center": False},
    {"n_fft": 101, "hop_length": 33, "window": torch.hamming_window(90), "pad_mode": "replicate"},
    {"n_fft": 64, "hop_length": 64, "window": torch.ones(64), "pad_mode": "circular"},
]


def for_torch(framing: Framing, like: Tensor) -> Framing:
    return {**framing, "win_length": len(framing["window"]), "window": framing["window"].to(like.real)}


def stft(framing: Framing, x: Tensor) -> Tensor:
    return torch.stft(x, **for_torch(framing, x), return_complex=True)


def istft(framing: Framing, spectrum: Tensor, length: int | None) -> Tensor:
    options = {name: value for name, value in for_torch(framing, spectrum).items() if name != "pad_mode"}
    signals = torch.istft(spectrum.reshape(-1, *spectrum.shape[-2:]), **options, length=length)
    return signals.reshape(*spectrum.shape[:-2], -1)


def masked(framing: Framing, x: Tensor, mask: Tensor) -> Tensor:
    return istft(framing, stft(framing, x) * mask, x.shape[-1])


def synthesized(framing: Framing, magnitude: Tensor, phase: Tensor, length: int | None = None) -> Tensor:
    spectrum = magnitude * torch.exp(1j * phase)
    # The inverse has no use for the imaginary parts at DC and Nyquist, but cuFFT can let them through.
    paired = 2 * torch.arange(spectrum.shape[-2], device=spectrum.device)[:, None] % framing["n_fft"] != 0
    return istft(framing, torch.complex(spectrum.real, spectrum.imag * paired), length)


class OnHost(unittest.TestCase):
    device = "cpu"

    def setUp(self) -> None:
        torch.manual_seed(0)

    def noise(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.randn(shape, dtype=dtype, device=self.device)

    def assert_agree(self, ours: Callable[..., Tensor], theirs: Callable[..., Tensor], *inputs: Tensor) -> None:
        """The result and every gradient, in relative L2, against PyTorch in double on the host."""
        leaves = [t.detach().requires_grad_() for t in inputs]
        wide = [t.detach().to("cpu", torch.promote_types(t.dtype, torch.float64)).requires_grad_() for t in inputs]
        y, expected = ours(*leaves), theirs(*wide)
        g = self.noise(*y.shape, 2, dtype=y.dtype)[..., 0]
        results = y, *torch.autograd.grad(y, leaves, g)
        references = expected, *torch.autograd.grad(expected, wide, g.to(expected))
        for result, reference in zip(results, references, strict=True):
            self.assertEqual(result.shape, reference.shape)
            self.assertLess(((result.cpu() - reference).norm() / reference.norm()).item(), TOLERANCE[y.dtype])

    def test_mask_agrees_with_torch(self) -> None:
        types = torch.float32, torch.complex64, torch.float64, torch.complex128
        for framing, dtype in itertools.product(FRAMINGS, types):
            with self.subTest(n_fft=framing["n_fft"], hop=framing["hop_length"], dtype=dtype):
                x = self.noise(3, 4112, dtype=dtype.to_real())
                mask = self.noise(*stft(framing, x).shape, dtype=dtype)
                self.assert_agree(SpectralMask(**framing), partial(masked, framing), x, mask)

    def test_synthesis_agrees_with_torch(self) -> None:
        for framing, dtype, length in itertools.product(FRAMINGS, TOLERANCE, (None, 333)):
            with self.subTest(n_fft=framing["n_fft"], hop=framing["hop_length"], dtype=dtype, length=length):
                magnitude, phase = self.noise(2, 3, framing["n_fft"] // 2 + 1, 21, dtype=dtype)
                ours = partial(Synthesis(**framing).forward, length=length)
                self.assert_agree(ours, partial(synthesized, framing, length=length), magnitude.abs(), 3 * phase)

    def test_gradients_match_finite_differences(self) -> None:
        def leaf(*shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
            return self.noise(*shape, dtype=dtype).requires_grad_()

        for dtype in torch.float64, torch.complex128:
            self.assertTrue(torch.autograd.gradcheck(SpectralMask(**SMALL), (leaf(2, 31), leaf(2, 9, 6, dtype=dtype))))
        self.assertTrue(torch.autograd.gradcheck(Synthesis(**SMALL), (leaf(2, 9, 6), leaf(2, 9, 6))))

    def test_strides_and_broadcasting(self) -> None:
        x, mask = self.noise(2, 2000), self.noise(2, 257, 16, dtype=torch.complex64)
        cases = {
            "interleaved channels": (self.noise(2001, 2)[1:].T, mask),
            "every third sample": (self.noise(2, 6000)[:, ::3], self.noise(2, 16, 257).mT),
            "a conjugate": (x, mask.conj()),
            "a negated part": (x, mask.conj().imag),
            "no batch": (x[0], mask[0]),
            "a gain for each bin": (x, self.noise(257, 1)),
            "several sources": (x, self.noise(3, 2, 257, 16)),
        }
        for name, inputs in cases.items():
            with self.subTest(name):
                self.assert_agree(SpectralMask(**FUSED), partial(masked, FUSED), *inputs)
        self.assert_agree(Synthesis(**FUSED), partial(synthesized, FUSED), self.noise(3, 1, 257, 1), mask.imag)

    def test_an_empty_batch(self) -> None:
        x, mask = self.noise(0, 31).requires_grad_(), self.noise(0, 9, 6).requires_grad_()
        (SpectralMask(**SMALL)(x, mask) + Synthesis(**SMALL)(mask, mask, 31)).sum().backward()
        self.assertEqual([t.grad.shape for t in (x, mask) if t.grad is not None], [x.shape, mask.shape])

    def test_layers_can_be_copied_and_saved(self) -> None:
        layer, x, mask = SpectralMask(**SMALL), self.noise(31), self.noise(9, 6)
        for twin in copy.deepcopy(layer), pickle.loads(pickle.dumps(layer)):
            self.assertTrue(torch.equal(twin(x, mask), layer(x, mask)))

    def test_errors_name_their_cause(self) -> None:
        layer, synthesis, x, mask = SpectralMask(**SMALL), Synthesis(**SMALL), self.noise(2, 31), self.noise(2, 9, 6)
        window = SMALL["window"]
        mistakes: list[tuple[type[Exception], str, Callable[[], object]]] = [
            (TypeError, "x must be float32 or float64, not torch.float16", lambda: layer(x.half(), mask.half())),
            (TypeError, "so mask cannot be torch.float64", lambda: layer(x, mask.double())),
            (TypeError, "phase must be .*, not torch.complex64", lambda: synthesis(mask, 1j * mask)),
            (ValueError, "but mask is on meta", lambda: layer(x, mask.to("meta"))),
            (ValueError, r"mask \(2, 6, 9\) must broadcast to \[..., 9 bins, 6 frames", lambda: layer(x, mask.mT)),
            (ValueError, "9 bins", lambda: synthesis(mask[:, :8], mask[:, :8])),
            (ValueError, "not a scalar", lambda: layer(x[0, 0], mask)),
            (ValueError, "8 samples is too short", lambda: layer(x[:, :8], mask[..., :1])),
            (ValueError, "length must be at least 0", lambda: synthesis(mask, mask, -1)),
            (ValueError, "cannot be inverted", lambda: SpectralMask(16, 16, window)(x, mask[..., :1])),
            (ValueError, "hop must be at least 1", lambda: SpectralMask(16, 0, window)),
            (ValueError, "does not fit", lambda: SpectralMask(8, 2, window)),
            (ValueError, "not mirror", lambda: SpectralMask(16, 4, window, pad_mode="mirror")),
            (ValueError, "needs no gradient", lambda: SpectralMask(16, 4, torch.nn.Parameter(window))),
        ]
        for error, text, mistake in mistakes:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                mistake()

    def test_a_second_derivative_is_refused(self) -> None:
        x, mask = self.noise(31).requires_grad_(), self.noise(9, 6).requires_grad_()
        for layer, inputs in (SpectralMask(**SMALL), (x, mask)), (Synthesis(**SMALL), (mask, 2 * mask)):
            for loss in torch.sum, torch.norm:  # the gradient of a sum does not itself require a gradient
                (slope,) = torch.autograd.grad(loss(layer(*inputs)), inputs[0], create_graph=True)
                with self.assertRaisesRegex(RuntimeError, "differentiate twice"):
                    torch.autograd.grad(slope.square().sum() + mask.sum(), mask)

    def test_autocast(self) -> None:
        x, mask = self.noise(2, 2000), self.noise(2, 257, 16, dtype=torch.bfloat16).requires_grad_()
        for layer, first in (SpectralMask(**FUSED), x), (Synthesis(**FUSED), mask.detach().float()):
            with torch.autocast(self.device, torch.bfloat16):
                y = layer(first, mask)
            expected = layer(first, mask.float())
            results = [(t, *torch.autograd.grad(t.square().sum(), mask)) for t in (y, expected)]
            torch.testing.assert_close(*results, rtol=0, atol=0)

    def test_one_compiled_graph_serves_every_length(self) -> None:
        layer, synthesis = SpectralMask(**FUSED), Synthesis(**FUSED)

        def both(x: Tensor, mask: Tensor) -> Tensor:
            return layer(x, mask) + synthesis(mask, 2 * mask, x.shape[-1]) + synthesis(mask, mask)[:, :1]

        counter = CompileCounterWithBackend("inductor")
        compiled = torch.compile(both, fullgraph=True, dynamic=True, backend=counter)
        for batch, samples in (2, 2000), (3, 2345), (5, 1111):
            inputs = self.noise(batch, samples), self.noise(batch, 257, 1 + samples // 128)
            leaves = [t.requires_grad_() for t in inputs]
            results = [(y, *torch.autograd.grad(y.sum(), leaves)) for y in (compiled(*leaves), both(*leaves))]
            torch.testing.assert_close(*results)
        self.assertEqual(counter.frame_count, 1)

    def test_running_out_of_memory(self) -> None:
        with self.assertRaises(torch.OutOfMemoryError):
            Synthesis(**SMALL)(self.noise(9, 6), self.noise(9, 6), 2**50)

    def test_training_lowers_the_loss_in_flat_memory(self) -> None:
        losses, peaks = zip(*train(self.device), strict=True)
        self.assertLess(losses[-1], losses[0] / 3)
        # Keeping even one batch of samples from each of the last 400 steps would take 60 MiB.
        self.assertLess(peaks[-1] - peaks[1], 8)


@unittest.skipUnless(torch.cuda.is_available(), "there is no GPU")
class OnGpu(OnHost):
    device = "cuda"

    def test_work_is_queued_on_the_current_stream(self) -> None:
        layer, x, mask = SpectralMask(**FUSED), self.noise(2, 2000), self.noise(2, 257, 16)
        expected, late = layer(x, mask), torch.zeros_like(x)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(10**8)  # work on any other stream would find zeros
            y = layer(late.copy_(x), mask)
        torch.cuda.synchronize()
        self.assertTrue(torch.equal(y, expected))

    @unittest.skipUnless(torch.cuda.device_count() > 1, "there is no second GPU")
    def test_tensors_on_a_device_that_is_not_current(self) -> None:
        layer, x, mask = SpectralMask(**FUSED), self.noise(2, 2000), self.noise(2, 257, 16)
        torch.testing.assert_close(layer(x.to("cuda:1"), mask.to("cuda:1")).cpu(), layer(x, mask).cpu())
