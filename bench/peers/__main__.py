"""Usage: python -m peers MODULE LIBRARY, with a request from run.py as input. Prints a line of JSON for each case."""

import importlib
import inspect
import json
import math
import re
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .formulas import Array, Formula, Library, Sizes

CHECKED_ITERATIONS = 2


def read(case: dict[str, Any], name: str) -> np.ndarray:
    """An array as it was saved, which of a batch is the first item."""
    return np.fromfile(Path(case["folder"], f"{name}.f32"), np.float32).reshape(-1, *case["arrays"][name][1:])


def error_of(library: Library, result: Array, expected: np.ndarray) -> float:
    actual = np.concatenate([library.download(part) for part in (result if isinstance(result, list) else [result])])
    if np.iscomplexobj(actual):
        actual = np.ascontiguousarray(actual).view(np.float32).reshape(*actual.shape, 2)
    if actual.shape[1:] != expected.shape[1:]:
        raise ValueError(f"a result of shape {actual.shape}")
    return math.sqrt(np.square(actual - expected).mean(dtype=np.float64) / np.square(expected).mean(dtype=np.float64))


def time_calls(library: Library, call: Callable[[], Array], samples: int) -> dict[str, float]:
    """As phasor::benchmark does, with the options in harness/method.hpp."""

    def per_call(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        library.wait_for(result)
        return (time.perf_counter() - start) * 1e6 / calls

    per_call(1)
    calls = min(math.ceil(2000 / per_call(1)), 200)
    warm = 0.0
    while warm < 3000 * samples:
        warm += calls * per_call(calls)
    times = sorted(per_call(calls) for _ in range(samples))
    median = (times[(samples - 1) // 2] + times[samples // 2]) / 2
    return {"time_us": median, "spread": (times[samples * 3 // 4] - times[samples // 4]) / median}


def kind_of(workload: str) -> str:
    """The name of its formula: without the size and what follows that, but with the layout."""
    return re.sub(r"_\d.*?(?=_bins_first|$)", "", workload)


def measure(library: Library, case: dict[str, Any], samples: int) -> dict[str, Any] | None:
    kind, size = kind_of(case["name"]), Sizes(**case["shape"])
    if not hasattr(library.formulas(size), kind):
        return None
    inputs = {}
    for name, shape in case["arrays"].items():
        if name != "result":
            inputs[name] = library.upload(np.broadcast_to(read(case, name), shape).copy())
    tables = {name: inputs.pop(name) for name in inspect.signature(getattr(library.formulas(size), kind)).parameters}

    def ways(of: Sizes) -> list[Formula]:
        return library.ways(getattr(library.formulas(of), kind)(**tables), of)

    timed = ways(size)
    checked = ways(replace(size, iterations=CHECKED_ITERATIONS)) if size.iterations else timed
    error = float(np.max([error_of(library, way(**inputs), read(case, "result")) for way in checked]))
    if not error <= library.tolerance(kind):
        raise ValueError(f"wrong result: the error is {error:.1e}")
    timings = [time_calls(library, partial(way, **inputs), samples) for way in timed]
    outcome = min(timings, key=lambda timing: timing["time_us"]) | {"error": error}
    if kind.endswith("_gradient"):  # of the whole batch at once, as in training
        return outcome | {"peak_bytes": library.peak_bytes(partial(timed[0], **inputs))}
    return outcome


def main(module: str, name: str) -> None:
    request = json.load(sys.stdin)
    answers, sys.stdout = sys.stdout, sys.stderr  # whatever the libraries print must not mix with the answers
    try:
        library = importlib.import_module(f"peers.{module}").LIBRARIES[name](request["is_gpu"], request["threads"])
    except ImportError as error:
        print(json.dumps({"skipped": str(error)}), file=answers)
        return
    for index, case in enumerate(request["cases"]):
        try:
            outcome = measure(library, case, request["samples"])
        except Exception as error:  # one workload that a library cannot do should not hide the rest
            outcome = {"failure": f"{type(error).__name__}: {error}".splitlines()[0]}
        print(json.dumps({"case": index, "outcome": outcome}), file=answers, flush=True)


main(*sys.argv[1:])
