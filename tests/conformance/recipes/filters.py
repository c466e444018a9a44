"""Group `filters`: filter design, recursive filters, resampling and partitioned convolution."""

from collections.abc import Iterator

import numpy as np

from case_format import Array, Params
from recipes.common import CHAINED, ERROR, Case, Draw, Recipe, Tolerance

RECURSIVE = Tolerance(2e-5, 4e-5)  # a pole magnifies the rounding of each step, and of its own coefficients


def band(low: float | None, high: float | None, stop: bool = False, sample_rate: int = 16000) -> Params:
    return dict(low=low, high=high, stop=stop, sample_rate=sample_rate)


BANDS = {
    "low_pass": band(None, 2000),
    "high_pass": band(3000, None),
    "band_pass": band(1000, 3400),
    "band_stop": band(2000, 5000, stop=True),
}
BAD_BANDS = {"cutoff_beyond_half_the_rate": band(None, 9000), "zero_rate": band(None, 1000, sample_rate=0)}


def firwin(d: Draw) -> Iterator[Case]:
    for label, keys in BANDS.items():
        yield Case("firwin", "scipy", label, keys | dict(taps=d.odd(21, 101)))
    yield Case("firwin", "scipy", "even", BANDS["low_pass"] | dict(taps=d.even(20, 100)))
    yield Case("firwin", "scipy", "one_tap", BANDS["low_pass"] | dict(taps=1))
    yield Case("firwin", "scipy", "even_high_pass", BANDS["high_pass"] | dict(taps=20), {}, ERROR)
    for label, keys in BAD_BANDS.items():
        yield Case("firwin", "scipy", label, keys | dict(taps=21), {}, ERROR)


def butterworth(d: Draw) -> Iterator[Case]:
    def case(label: str, keys: Params, x: Array, axis: int = -1, tolerance: Tolerance | None = RECURSIVE) -> Case:
        return Case("butterworth", "scipy", label, dict(order=d.size(2, 8), axis=axis) | keys, {"x": x}, tolerance)

    for label, keys in BANDS.items():
        yield case(label, keys, d.real(*d.batch(600, 1500), d.size(300, 600)))
    yield case("long", BANDS["low_pass"] | dict(order=8), d.real(d.size(9000, 12000)))
    yield case("first_axis", BANDS["high_pass"] | dict(order=5), d.real(d.size(100, 200), 3), 0)
    for label, x in (d.edge_inputs() | {"empty": d.real(0, 5)}).items():  # SciPy refuses an empty axis
        yield case(label, BANDS["low_pass"], x)
    for label, keys in BAD_BANDS.items():
        yield case(label, keys, d.real(8), tolerance=ERROR)


def filtfilt(d: Draw) -> Iterator[Case]:
    def case(label: str, x: Array, tolerance: Tolerance | None = RECURSIVE, **changes: int) -> Case:
        keys = BANDS.get(label, BANDS["low_pass"]) | dict(order=d.size(2, 5), axis=-1, padding=None) | changes
        return Case("filtfilt", "scipy", label, keys, {"x": x}, tolerance)

    for label in BANDS:
        yield case(label, 2 + d.real(*d.batch(300, 900), d.size(100, 300)))
    yield case("first_axis", d.real(d.size(60, 90), 3), axis=0, padding=d.size(1, 40))
    edges = d.edge_inputs(40)
    yield case("empty", edges["empty"], ERROR)
    yield case("one_sample", edges["one_sample"], ERROR)
    yield case("one_sample_unpadded", edges["one_sample"], padding=0)
    yield case("nan", edges["nan"])


def polynomial(d: Draw, pairs: int) -> Array:
    roots = d.uniform(0.3, 0.85, pairs) * np.exp(1j * d.uniform(0.4, 2.8, pairs))
    return np.poly(np.concatenate([roots, roots.conj()]))


def coefficients(d: Draw) -> Iterator[Case]:
    def case(label: str, x: Array, b: Array, a: Array) -> Case:
        return Case("lfilter", "scipy", label, {}, {"x": x, "b": b, "a": a}, RECURSIVE)

    yield case("sixth_order", d.real(2, 300), d.real(7), 2.5 * polynomial(d, 3))
    yield case("long_numerator", d.real(2, 300), d.real(12), polynomial(d, 1))
    yield case("delayed_all_pole", d.real(2, 300), np.array([0, 0, 1.0]), polynomial(d, 2))
    yield case("integrator", d.real(2, 300), np.ones(1), np.array([1.0, -1]))
    for label, x in d.edge_inputs().items():
        yield case(label, x, d.real(3), polynomial(d, 1))

    sections = np.array([[*d.real(3), *polynomial(d, 1)] for _ in range(3)])
    for label, x in (("three_sections", d.real(2, 300)), ("one_sample", d.real(2, 1))):
        yield Case("sosfilt", "scipy", label, {}, {"x": x, "sections": sections, "state": d.real(2, 3, 2)}, RECURSIVE)


def resample_poly(d: Draw) -> Iterator[Case]:
    def case(
        label: str, rates: tuple[int, int], x: Array, axis: int = -1, tolerance: Tolerance | None = CHAINED
    ) -> Case:
        keys = dict(from_rate=rates[0], to_rate=rates[1], axis=axis)
        return Case("resample_poly", "scipy", label, keys, {"x": x}, tolerance)

    for rates in ((44100, 16000), (48000, 16000), (8000, 48000), (44100, 48000), (1009, 1000), (16000, 16000)):
        yield case("{}_to_{}".format(*rates), rates, d.real(*d.batch(900, 1800), d.size(300, 900)))
    yield case("first_axis", (3, 2), d.real(d.size(50, 100), 3), 0)
    for label, x in d.edge_inputs(8).items():
        yield case(label, (2, 3), x)
    yield case("zero_rate", (16000, 0), d.real(8), tolerance=ERROR)


def partitioned_convolution(d: Draw) -> Iterator[Case]:
    def case(label: str, x: Array, taps: int) -> Case:
        keys = dict(block=64, chunk=d.size(20, 150))
        return Case("partitioned_convolution", "scipy", label, keys, {"x": x, "taps": d.real(taps)}, CHAINED)

    yield case("many_partitions", d.real(2, d.size(300, 500)), d.size(600, 900))
    yield case("one_tap", d.real(2, d.size(100, 200)), 1)
    yield case("one_sample", d.real(2, 1), d.size(100, 200))
    yield case("nan", d.with_nan(d.real(2, 12)), d.size(100, 200))


RECIPES: list[Recipe] = [firwin, butterworth, filtfilt, coefficients, resample_poly, partitioned_convolution]
