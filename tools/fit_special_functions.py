"""Prints include/phasor/core/special_fits.hpp. It needs mpmath; pass its output through clang-format.

Each polynomial minimises the squared relative error at Chebyshev nodes, and has the fewest terms that keep that error
below a quarter of a unit in the last place.
"""

from collections.abc import Callable
from dataclasses import dataclass

from mpmath import besseli, cos, e1, ei, exp, fdot, findroot, log, lu_solve, matrix, mp, mpf, pi, polyval, sqrt

mp.dps = 100
NODES = 160
ROOT = findroot(ei, 0.37)


@dataclass
class Piece:
    name: str
    formula: str
    low: int
    high: int
    value: Callable[[mpf], mpf]
    scale: Callable[[mpf], mpf] | None = None  # what its error is relative to, if not its value


def bessel_pieces(order: int) -> list[Piece]:
    return [
        Piece(
            f"i{order}_head",
            f"I{order}(x){' / x' * order}, where u = x^2 and x <= 8",
            0,
            64,
            lambda u: besseli(order, sqrt(u)) / sqrt(u) ** order,
        ),
        Piece(
            f"i{order}_tail",
            f"sqrt(x) exp(-x) I{order}(x), where u = 1 - 16 / x and x >= 8",
            -1,
            1,
            lambda u: sqrt(x := 16 / (1 - u)) * exp(-x) * besseli(order, x),
        ),
    ]


PIECES = [
    *bessel_pieces(0),
    *bessel_pieces(1),
    Piece(
        "e1_head",
        "E1(x) + ln(x), where u = x - 1 and x <= 1",
        -1,
        0,
        lambda u: e1(u + 1) + log(u + 1),
        lambda u: e1(u + 1),
    ),
    Piece(
        "e1_tail",
        "(x + 2) exp(x) E1(x), where u = 1 - 6 / (x + 2) and x >= 1",
        -1,
        1,
        lambda u: ((x := 6 / (1 - u) - 2) + 2) * exp(x) * e1(x),
    ),
    Piece(
        "ei_head",
        "(Ei(u) - ln(u / r)) / (u - r), where r is the root of Ei and u <= 8",
        0,
        8,
        lambda u: (ei(u) - log(u / ROOT)) / (u - ROOT),
    ),
    Piece(
        "ei_tail",
        "(x + 8) exp(-x) Ei(x), where u = 1 - 32 / (x + 8) and x >= 8",
        -1,
        1,
        lambda u: ((x := 32 / (1 - u) - 8) + 8) * exp(-x) * ei(x),
    ),
]


def fit(piece: Piece, bits: int) -> list[mpf]:
    """The coefficients for a significand of so many bits, highest power first."""
    nodes = [piece.low + (piece.high - piece.low) * (1 + cos(pi * (k + 0.5) / NODES)) / 2 for k in range(NODES)]
    values = [piece.value(u) for u in nodes]
    scales = [piece.scale(u) for u in nodes] if piece.scale else values
    weights = [scale**-2 for scale in scales]
    moments = [fdot(weights, [u**power for u in nodes]) for power in range(NODES // 2 + 20)]
    targets: list[mpf] = []
    while True:
        targets.append(fdot(weights, [value * u ** len(targets) for u, value in zip(nodes, values, strict=True)]))
        count = len(targets)
        terms = list(lu_solve(matrix([moments[row : row + count] for row in range(count)]), targets))[::-1]
        errors = (abs((polyval(terms, u) - v) / s) for u, v, s in zip(nodes, values, scales, strict=True))
        if all(error < mpf(2) ** -(bits + 2) for error in errors):
            return terms


def main() -> None:
    print("// The polynomials behind special_math.hpp. tools/fit_special_functions.py writes this file.")
    print("#pragma once\n#include <phasor/core/config.hpp>\n\nnamespace phasor::detail {\n")
    print("template <class Real, class... Lower>")
    print("PHASOR_DETAIL_INLINE Real horner(Real u, Real highest, Lower... lower) {")
    print("((highest = highest * u + lower), ...);\nreturn highest;\n}\n")
    for piece in PIECES:
        single = ", ".join(f"{float(term):.8e}F" for term in fit(piece, 24))
        double = ", ".join(f"{float(term):.16e}" for term in fit(piece, 53))
        print(f"// {piece.formula}.\ntemplate <class Real>\nPHASOR_DETAIL_INLINE Real {piece.name}(Real u) {{")
        print(f"if constexpr (sizeof(Real) == sizeof(float)) return horner(u, {single});")
        print(f"else return horner(u, {double});\n}}\n")
    print("}  // namespace phasor::detail")


if __name__ == "__main__":
    main()
