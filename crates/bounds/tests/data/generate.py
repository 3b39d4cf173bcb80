"""Writes the expected values of the bounds crate's tests with mpmath: python generate.py."""

import math
from collections.abc import Callable
from pathlib import Path

import mpmath as mp

mp.mp.dps = 80


def root(low: mp.mpf, beyond: Callable[[mp.mpf], bool], steps: int) -> float:
    """The least float at or above the point of [low, 1] from which `beyond` holds."""
    high = mp.mpf(1)
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (low, middle) if beyond(middle) else (middle, high)
    nearest = float(low)
    return nearest if nearest >= low else math.nextafter(nearest, 2)


def kl_inverse(q: float, c: float) -> float:
    mean = mp.mpf(q)

    def beyond(p: mp.mpf) -> bool:
        first = mean * mp.log(mean / p) if q > 0 else 0
        return bool(first + (1 - mean) * mp.log((1 - mean) / (1 - p)) > c)

    return 1.0 if q == 1 else root(mean, beyond, 120)


def clopper_pearson(hits: int, rows: int, delta: float) -> float:
    def beyond(p: mp.mpf) -> bool:
        term = total = mp.binomial(rows, hits) * p**hits * (1 - p) ** (rows - hits)
        for i in range(hits, 0, -1):
            term *= i * (1 - p) / ((rows - i + 1) * p)
            total += term
            if term < total * mp.mpf("1e-30"):
                break
        return bool(total < delta)

    return root(mp.mpf(hits) / rows, beyond, 64)


def main() -> None:
    here = Path(__file__).parent
    means = [0.0, 5e-324, 1e-300, 1e-12, 1e-5, 0.04, 0.3, 0.5, 0.9, 1 - 1e-9, 1 - 2**-53, 1.0]
    budgets = [0.0, 1e-300, 1e-20, 1e-12, 1e-6, 0.003, 0.1, 1.0, 10.0, 36.0, 1e6]
    lines = [f"{q!r} {c!r} {kl_inverse(q, c)!r}\n" for q in means for c in budgets]
    (here / "kl_inverse.txt").write_text("".join(lines))
    counts = [(0, 8), (7, 8), (1, 100), (50, 100), (900, 24000), (23999, 24000), (30000, 10**6), (1000, 10**7)]
    lines = [f"{k} {n} {d!r} {clopper_pearson(k, n, d)!r}\n" for k, n in counts for d in [0.035, 1e-7, 1e-14]]
    (here / "clopper_pearson.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
