"""interop/torch.hpp from Python, on each kind of device. `make test-pytorch` runs it."""

import os
import resource
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor
from torch._dynamo.testing import CompileCounterWithBackend
from torch.autograd import forward_ad, grad, gradcheck
from torch.utils.cpp_extension import load_inline

HERE = Path(__file__).resolve().parent
CUDA = torch.cuda.is_available()
mine, tested = torch.ops.mine, torch.ops.tested


def setUpModule() -> None:
    source = '#include "torch_operators.cpp"'
    load_inline(
        "phasor_tests",
        cpp_sources="" if CUDA else source,
        cuda_sources=source if CUDA else None,
        extra_include_paths=[str(HERE), str(HERE.parents[1] / "include")],
        extra_ldflags=["-lcufft"] if CUDA else [],
        is_python_module=False,
        no_implicit_headers=True,
    )


def masked(x: Tensor, mask: Tensor, hop: int = 128) -> Tensor:
    window = torch.hann_window(512, dtype=x.dtype, device=x.device)
    spectrum = torch.stft(x, 512, hop, window=window, return_complex=True)
    return torch.istft(spectrum * mask.mT, 512, hop, window=window, length=x.shape[-1])


@contextmanager
def little_memory(device: str, spare: int) -> Iterator[None]:
    if device == "cuda":
        total = torch.cuda.get_device_properties().total_memory
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + spare) / total)
        try:
            yield
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        return
    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


class OnHost(unittest.TestCase):
    device = "cpu"

    def setUp(self) -> None:
        torch.manual_seed(0)
        torch.compiler.reset()

    def leaf(self, *shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
        return torch.randn(shape, dtype=dtype, device=self.device, requires_grad=True)

    def signal_and_mask(self, samples: int = 600, dtype: torch.dtype = torch.float64) -> tuple[Tensor, Tensor]:
        return self.leaf(2, samples, dtype=dtype), self.leaf(2, 1 + samples // 128, 257, dtype=dtype)

    def distance_arguments(self) -> tuple:
        keep = torch.tensor([True, False, True], device=self.device)
        return 0.5, keep, self.leaf(3).detach(), True, self.leaf(3), "four", [1.0, 2.0, 3.0], [0, 10]

    def assert_agree(self, ours: Callable[..., Tensor], theirs: Callable[..., Tensor], *inputs: Tensor) -> None:
        """The result and every gradient, from a gradient at the result that is strided and conjugated."""
        y, expected = ours(*inputs), theirs(*inputs)
        g = self.leaf(*y.shape, 2, dtype=y.dtype).detach()[..., 1].conj()
        torch.testing.assert_close((y, *grad(y, inputs, g)), (expected, *grad(expected, inputs, g)))

    def test_a_masked_round_trip_agrees_with_torch(self) -> None:
        for dtype in torch.float32, torch.float64:
            self.assert_agree(mine.masked, masked, *self.signal_and_mask(dtype=dtype))
        x, mask = self.leaf(2, 600), self.leaf(1, 1, 257)
        self.assert_agree(lambda x, mask: mine.masked(x, mask, hop=100), lambda x, mask: masked(x, mask, 100), x, mask)

    def test_gradcheck(self) -> None:
        self.assertTrue(gradcheck(mine.masked, self.signal_and_mask(), fast_mode=True))
        for dtype in torch.float64, torch.complex128:
            inputs = self.leaf(2, 3, dtype=torch.complex128), self.leaf(1, 3, dtype=dtype)
            self.assertTrue(gradcheck(tested.product, inputs, check_batched_grad=True))
        self.assertTrue(gradcheck(tested.distance, self.distance_arguments()))

    def test_opcheck(self) -> None:
        x, mask = self.signal_and_mask(dtype=torch.float32)
        z = self.leaf(3, 2, dtype=torch.complex128)
        samples = [
            (mine.masked, (x, mask)),
            (mine.masked, (x.detach(), mask.detach().mT.contiguous().mT.requires_grad_(), 130)),
            (mine.masked_backward, (x.detach(), 1, x.detach(), mask.detach()[:1].expand(2, -1, -1))),
            (mine.energy, (x, torch.tensor([5, 600], device=self.device))),
            (tested.product, (z, self.leaf(3, 1))),
            (tested.distance, self.distance_arguments()),
            (tested.peak.overload, (x,)),
        ]
        for operator, arguments in samples:
            with self.subTest(str(operator)):
                self.assertEqual(set(torch.library.opcheck(operator, arguments).values()), {"SUCCESS"})

    def test_any_strides(self) -> None:
        z, wide = self.leaf(4, 6, dtype=torch.complex128), self.leaf(9, 14, dtype=torch.complex128)
        cases = {
            "transposed": (z, wide[:6, :4].T),
            "steps and an offset": (wide[1::2, 2::2], z),
            "strides of 0": (z[:1].expand(4, 6), z[:, :1].real.expand(4, 6)),
            "overlapping": (z, wide[0, :9].unfold(0, 6, 1)),
            "the conjugate bit": (z.conj(), z),
            "the negative bit": (z, z.conj().imag),
            "empty": (z[:0], wide[:0, :6]),
        }
        for name, inputs in cases.items():
            with self.subTest(name):
                self.assert_agree(lambda a, b: tested.product(a, b), torch.mul, *inputs)

    def test_a_gradient_has_the_layout_of_its_input(self) -> None:
        x, mask = self.leaf(600, 2).T, self.leaf(2, 257, 5).mT
        self.assertEqual([g.stride() for g in grad(mine.masked(x, mask).sum(), (x, mask))], [x.stride(), mask.stride()])

    def test_settings_and_tensors_without_gradients(self) -> None:
        _, keep, target, _, x, *_ = arguments = self.distance_arguments()
        expected = 14 - 0.5 * ((x - target) ** 2 * keep * x.new_tensor([1, 2, 3])).sum()
        torch.testing.assert_close(tested.distance(*arguments), expected)

        rows = self.leaf(3, 7, dtype=torch.float32)
        torch.testing.assert_close(tested.peak(rows), rows.argmax(-1))
        self.assertFalse(tested.peak(rows).requires_grad)
        for n in 64, 10:
            expected = torch.fft.rfft(rows.detach(), n).abs().square().sum(-1)
            torch.testing.assert_close(tested.spread(rows.detach(), n), expected)

    def test_a_ragged_batch(self) -> None:
        for dtype in torch.int32, torch.int64:
            lengths = torch.tensor([7, 0, 3], dtype=dtype, device=self.device)
            inside = torch.arange(7, device=self.device) < lengths[:, None]
            self.assert_agree(
                lambda x, lengths=lengths: mine.energy(x, lengths),
                lambda x, inside=inside: (x * x * inside).sum(-1),
                self.leaf(3, 7, dtype=torch.float32),
            )

    def test_only_the_inputs_are_saved(self) -> None:
        inputs, saved = self.signal_and_mask(), []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t.data_ptr()), lambda _: inputs[0]):
            mine.masked(*inputs)
        self.assertEqual(saved, [t.data_ptr() for t in inputs])

    def test_only_the_gradients_that_are_needed_are_computed(self) -> None:
        a, b = self.leaf(2, 3, dtype=torch.complex128), self.leaf(2, 3)
        for inputs, wanted in ((a, b), [a, b]), ((a, b), [b]), ((a, b.detach()), [a]):
            y = tested.product(*inputs)
            tested.product_calls()
            grad(y, wanted, y)
            self.assertEqual(tested.product_calls(), len(wanted))

    def test_compile(self) -> None:
        def scaled(x: Tensor, mask: Tensor) -> Tensor:
            return 2 * mine.masked(x + 1, mask.mT.sigmoid())

        compiled = torch.compile(scaled, fullgraph=True)
        for samples in 600, 777:
            self.assert_agree(compiled, scaled, self.leaf(2, samples), self.leaf(2, 257, 1 + samples // 128))

    def test_a_fake_kernel_makes_one_graph_serve_every_length(self) -> None:
        counter = CompileCounterWithBackend("aot_eager")
        compiled = torch.compile(lambda x, n: tested.spread(x, n), fullgraph=True, dynamic=True, backend=counter)
        torch.library.register_fake("tested::spread", lambda x, n: x.new_empty(x.shape[0]), allow_override=True)
        for rows in 3, 4, 5:
            x = self.leaf(rows, 2 * rows, dtype=torch.float32).detach()
            torch.testing.assert_close(compiled(x, 16), tested.spread(x, 16))
        self.assertEqual(counter.frame_count, 1)

    def test_autocast_computes_in_float32(self) -> None:
        for dtype in torch.bfloat16, torch.float16:
            x, mask = self.leaf(2, 600, dtype=torch.float32), self.leaf(2, 5, 257, dtype=dtype)
            autocast = torch.autocast(self.device, dtype)
            self.assert_agree(autocast(mine.masked), lambda x, mask: masked(x, mask.float()), x, mask)
        self.assert_agree(autocast(mine.masked), masked, *self.signal_and_mask())

    def test_a_second_derivative_is_refused(self) -> None:
        x, mask = self.signal_and_mask()
        for loss in torch.sum, torch.norm:  # the gradient of a sum does not itself require a gradient
            (slope,) = grad(loss(mine.masked(x, mask)), x, create_graph=True)
            penalty = slope.square().sum() + mask.sum()
            with self.assertRaisesRegex(NotImplementedError, "mine::masked_backward: cannot differentiate twice"):
                grad(penalty, mask, retain_graph=True)
            with self.assertRaisesRegex(NotImplementedError, "cannot differentiate twice"):
                penalty.backward()

    def test_forward_mode_is_refused(self) -> None:
        x, mask = (t.detach() for t in self.signal_and_mask())
        with self.assertRaisesRegex(NotImplementedError, "x has a tangent"):
            torch.func.jvp(lambda x: mine.masked(x, mask), (x,), (x,))
        y = mine.masked(x, mask.requires_grad_())
        with forward_ad.dual_level(), self.assertRaisesRegex(NotImplementedError, "no forward-mode derivative"):
            grad(y, mask, forward_ad.make_dual(x, x))

    def test_errors_name_their_cause(self) -> None:
        x, mask = self.signal_and_mask()
        lengths, distance = torch.ones(2, device=self.device, dtype=torch.int64), self.distance_arguments()
        mistakes = [
            (ValueError, r"masked: x must have rank 2, but its shape is \[600\]", mine.masked, x[0], mask),
            (TypeError, "x must be float32 or float64, not torch.float16", mine.masked, x.half(), mask.half()),
            (TypeError, "mask must be float32 or float64, not torch.complex128", mine.masked, x, 1j * mask),
            (TypeError, "x is torch.float64, so mask cannot be torch.float32", mine.masked, x, mask.float()),
            (TypeError, "mask must be a tensor, not None", mine.masked, x, None),
            (TypeError, "x must be float32, not torch.float64", mine.energy, x, lengths),
            (TypeError, "lengths must be int32 or int64, not torch.float32", mine.energy, x.float(), lengths.float()),
            (ValueError, f"x is on {x.device}, but mask is on meta", mine.masked, x, mask.to("meta")),
            (ValueError, r"\(2, 5, 257\) and \(2, 4, 257\) do not broadcast", mine.masked, x, mask[:, :4]),
            (ValueError, "the hop must be at least 1, not 0", mine.masked, x, mask, 0),
            (ValueError, "cannot be inverted", mine.masked, x, mask[:, :1], 512),
            (ValueError, "target requires a gradient", tested.distance, *distance[:2], distance[4], *distance[3:]),
            (ValueError, "the gradient must have the type", mine.masked_backward, x.float(), 0, x, mask),
            (ValueError, "does not fit a result", mine.masked_backward, x[:1], 0, x, mask),
            (ValueError, "argument 2 has no gradient", mine.masked_backward, x, 2, x, mask),
            (ValueError, "argument 3 has no gradient", mine.masked_backward, x, 3, x, mask),
        ]
        for error, text, operator, *arguments in mistakes:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                operator(*arguments)

    def test_running_out_of_memory(self) -> None:
        z, x = self.leaf(1, 1, dtype=torch.complex128), torch.ones(1, 1, device=self.device)
        with self.assertRaisesRegex(torch.OutOfMemoryError, "tested::product"):
            tested.product(z.expand(2**26, 1), z.expand(1, 2**26))
        with little_memory(self.device, 2**26), self.assertRaisesRegex(torch.OutOfMemoryError, "out of .* memory"):
            tested.spread(x, 2**28)
        self.assertAlmostEqual(tested.spread(x, 8).item(), 5, places=5)

    def test_the_thread_count_is_that_of_torch(self) -> None:
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        for threads in 1, 3:
            torch.set_num_threads(threads)
            self.assertEqual(tested.threads(), threads)


@unittest.skipUnless(CUDA, "there is no GPU")
class OnGpu(OnHost):
    device = "cuda"

    def test_mixed_devices_are_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "x is on cuda:0, but lengths is on cpu"):
            mine.energy(self.leaf(2, 3, dtype=torch.float32), torch.tensor([1, 2]))


if __name__ == "__main__":
    unittest.main(verbosity=2)
