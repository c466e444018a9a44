"""Group `masks`: harmonic/percussive separation."""

from collections.abc import Iterator

from case_format import Params
from recipes.common import CHAINED, Case, Draw, Recipe, stft_keys


def hpss(d: Draw) -> Iterator[Case]:
    def case(label: str, hops: int, **changes: float) -> Case:
        keys: Params = stft_keys("librosa", 256, d.pick(64, d.hop(256)))
        keys |= dict(median_frames=31, median_bins=31, power=2, harmonic_margin=1, percussive_margin=1) | changes
        x = d.voice(*d.pick((), (2,)), hops * keys["hop"] + d.size(1, 40))
        x[..., :: d.size(500, 900)] += 1  # clicks
        return Case("hpss", "librosa", label, keys, {"x": x}, CHAINED)

    yield case("defaults", d.size(40, 50))
    yield case("fewer_frames_than_the_median", d.size(16, 24))
    yield case("even_and_wide", d.size(30, 40), median_frames=d.even(4, 16), median_bins=d.odd(35, 51), power=1)
    yield case("margins", d.size(30, 40), median_frames=17, median_bins=9, harmonic_margin=2, percussive_margin=3.5)


RECIPES: list[Recipe] = [hpss]
