"""The bare bounds, against mpmath."""

import math

import mpmath
import nonvac
import pytest

mpmath.mp.dps = 40


def kl(q, p):
    q, p = mpmath.mpf(q), mpmath.mpf(p)
    return (q * mpmath.log(q / p) if q else 0) + (1 - q) * mpmath.log((1 - q) / (1 - p))


@pytest.mark.parametrize("q, c", [(0, 0.5), (0.01, 1e-4), (0.3, 0.02), (0.9, 0.3)])
def test_the_kl_inverse_is_just_above_the_root(q, c):
    p = nonvac.kl_inverse_upper(q, c)
    assert kl(q, p - 1e-9) < c <= kl(q, p)


@pytest.mark.parametrize("errors, rows, delta", [(0, 10, 0.05), (3, 100, 0.035), (250, 4000, 1e-6)])
def test_clopper_pearson_is_just_above_the_root(errors, rows, delta):
    def at_most(p):
        return sum(mpmath.binomial(rows, k) * p**k * (1 - p) ** (rows - k) for k in range(errors + 1))

    p = mpmath.mpf(nonvac.clopper_pearson_upper(errors, rows, delta))
    assert at_most(p) <= delta < at_most(p - 1e-8)


def test_pac_bayes_is_just_above_the_root():
    p = nonvac.pac_bayes_upper(loss=0.1, kl=50, rows=10_000, delta=0.05)
    assert kl(0.1, p - 1e-9) < (50 + mpmath.log(2 * 100 / mpmath.mpf(0.05))) / 10_000 <= kl(0.1, p)


@pytest.mark.parametrize(
    "bound, arguments",
    [
        (nonvac.kl_inverse_upper, (math.nan, 1)),
        (nonvac.kl_inverse_upper, (0.1, -1)),
        (nonvac.clopper_pearson_upper, (-1, 10, 0.05)),
        (nonvac.clopper_pearson_upper, (11, 10, 0.05)),
        (nonvac.clopper_pearson_upper, (1, 10, 95)),
        (nonvac.pac_bayes_upper, (0.1, 1, 100, 0)),
    ],
)
def test_a_senseless_argument_is_refused(bound, arguments):
    with pytest.raises(ValueError, match="must be"):
        bound(*arguments)
