"""Makes the recordings for test.sh, and measures what comes back, with only the standard library."""

import math
import random
import sys
from array import array
from pathlib import Path

TONE = [0.5 * math.cos(2 * math.pi * i / 50) for i in range(50)]


def make(path: str, length: str) -> None:
    """Writes the tone under white noise at -30 dB."""
    dice, peak = random.Random(path), math.sqrt(3e-3)
    samples = array("f", (TONE[i % 50] + peak * (2 * dice.random() - 1) for i in range(int(length))))
    Path(path).write_bytes(samples.tobytes())


def load(path: str) -> "array[float]":
    return array("f", Path(path).read_bytes())


def unchanged(before: str, after: str) -> None:
    worst = max((abs(a - b) for a, b in zip(load(before), load(after), strict=True)), default=0)
    assert worst < 1e-6, f"{after} differs from {before} by {worst}"


def cleaned(path: str) -> None:
    """Each stretch is judged alone, so that a bad join cannot hide in the mean."""
    samples, tone = load(path), TONE * 20
    for start in range(0, len(samples) - len(tone), len(tone)):
        noise_db = 10 * math.log10(math.dist(samples[start : start + len(tone)], tone) ** 2 / len(tone))
        assert noise_db < -40, f"{path} has noise at {noise_db:.1f} dB from sample {start}"


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
