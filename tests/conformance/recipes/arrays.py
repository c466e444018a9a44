"""Group `arrays`: gathers, differences, running extremes, order statistics and special functions."""

from collections.abc import Iterator

import numpy as np

from case_format import Array
from recipes.common import ERROR, EXACT, LINEAR, Case, Draw, Recipe


def lines(d: Draw) -> Iterator[tuple[str, Array, int]]:
    """The label, input and axis of the cases that every op of this group has."""
    yield "last_axis", d.real(*d.batch(80, 400), d.size(40, 80)), -1
    yield "middle_axis", d.real(2, d.size(10, 30), 3), 1
    for label, x in d.edge_inputs().items():
        yield label, x, -1


def gathers(d: Draw) -> Iterator[Case]:
    for label, x, axis in lines(d):
        length, keys = x.shape[axis], dict(axis=axis)
        shape = list(x.shape)
        shape[axis] = d.size(15, 25)
        indices = d.rng.integers(-length, max(length, 1), shape)
        positions = np.concatenate([d.uniform(-2, length + 1, 20), np.arange(length)])
        exact, linear = (EXACT, LINEAR) if length else (ERROR, ERROR)
        yield Case("take", "numpy", label, keys, {"x": x, "indices": indices.ravel()[:30]}, exact)
        yield Case("take_along_axis", "numpy", label, keys, {"x": x, "indices": indices}, exact)
        yield Case("interpolate", "numpy", label, keys, {"x": x, "positions": positions}, linear)
    inputs = {"x": d.real(2, 9), "positions": d.with_nan(d.uniform(0, 8, 6))}
    yield Case("interpolate", "numpy", "nan_position", dict(axis=-1), inputs)


def differences(d: Draw) -> Iterator[Case]:
    for label, x, axis in lines(d):
        yield Case("diff", "numpy", label, dict(axis=axis, n=d.size(1, 3)), {"x": x})
        yield Case("unwrap", "numpy", label, dict(axis=axis, period=d.pick(2 * np.pi, 4)), {"x": 4 * x})
    phase = np.angle(np.exp(1j * np.cumsum(d.uniform(1, 3, 5000))))
    yield Case("unwrap", "numpy", "long", dict(axis=-1, period=2 * np.pi), {"x": phase})


def running_extremes(d: Draw) -> Iterator[Case]:
    for op in ("maximum_filter", "minimum_filter"):
        for mode, (label, x, axis) in zip(("constant", "reflect", "wrap", "edge", "symmetric"), lines(d), strict=True):
            peer = "numpy" if label == "nan" else "scipy"
            yield Case(op, peer, label, dict(axis=axis, width=d.size(2, 7), mode=mode), {"x": x}, EXACT)
        keys = dict(axis=-1, width=d.size(100, 300), mode="symmetric")
        yield Case(op, "scipy", "wide", keys, {"x": d.real(d.size(600, 900))}, EXACT)


def order_statistics(d: Draw) -> Iterator[Case]:
    for label, x, axis in (*lines(d), ("long", d.real(d.size(2500, 3500)), -1)):
        length = x.shape[axis]
        yield Case("sort", "numpy", label, dict(axis=axis), {"x": x}, EXACT)
        yield Case("top_k", "torch", label, dict(axis=axis, k=min(length, d.size(2, 9))), {"x": x}, EXACT)
        keys = dict(axis=axis, q=d.size(1, 99) / 100)
        yield Case("quantile", "numpy", label, keys, {"x": x}, LINEAR if length else ERROR)
    ties = np.concatenate([d.real(60).round(), [np.inf, -np.inf, np.nan, -np.nan]])
    yield Case("sort", "numpy", "ties", dict(axis=-1), {"x": d.rng.permutation(ties)}, EXACT)
    yield Case("top_k", "torch", "too_many", dict(axis=-1, k=6), {"x": d.real(5)}, ERROR)
    yield Case("quantile", "numpy", "beyond_one", dict(axis=-1, q=1.5), {"x": d.real(5)}, ERROR)


def elementwise(d: Draw) -> Iterator[Case]:
    # Errors count against the peak, so each case keeps to values of like size.
    ranges = {"small": d.uniform(-1, 1, 60), "medium": d.uniform(3, 6, 60), "large": d.uniform(-42, -40, 60)}
    for label, x in (ranges | d.edge_inputs()).items():
        yield Case("special_functions", "scipy", label, {}, {"x": x})
    for label, x in ({"both_signs": d.real(100)} | d.edge_inputs()).items():
        yield Case("remainder", "numpy", label, {}, {"x": 10 * x, "divisor": d.real(*x.shape)})


RECIPES: list[Recipe] = [gathers, differences, running_extremes, order_statistics, elementwise]
