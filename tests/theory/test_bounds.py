import math

import numpy as np
import pytest

from foldwise import theory
from foldwise.core.errors import InputError


def test_the_formulas_on_worked_numbers():
    assert theory.generalisation_bound(0.1, 1000, 50, 0.05) == pytest.approx(
        0.1 + math.sqrt(math.log(1000) / 2000)
    )
    assert theory.pac_sample_size(0.05, 100, 0.05) == 1659
    assert theory.pac_sample_size(0.1, 3**10, 0.05, realisable=True) == 140  # Mitchell's ten Boolean literals
    assert theory.pac_sample_size(0.1, 2**2048) == math.ceil((2049 * math.log(2) + math.log(20)) / 0.02)
    assert theory.structural_risk(0.2, 5, 0.01) == pytest.approx(0.25)
    assert theory.vc_bound(0, 1000, 10) == pytest.approx(
        math.sqrt((10 * math.log(200) + 10 + math.log(80)) / 1000)
    )
    assert theory.vc_regression_risk(2, 100, 10) == pytest.approx(
        2 / (1 - math.sqrt(0.1 + 0.11 * math.log(10)))
    )
    assert theory.vc_regression_risk(2, 10, 50) == math.inf


@pytest.mark.parametrize("epsilon", [0.01, 0.07, 0.3])
def test_the_sample_size_is_the_least_that_reaches_the_gap(epsilon):
    rows = theory.pac_sample_size(epsilon, 20)
    enough, short = (theory.generalisation_gap(n, 20, two_sided=True) for n in (rows, rows - 1))
    assert enough <= epsilon < short


def test_the_guarantee_holds_where_ignoring_the_choice_does_not():
    losses = np.random.default_rng(0).binomial(200, 0.5, (1000, 50)) / 200
    assert np.mean([theory.best_of(row, 200, 0.1).bound < 0.5 for row in losses]) <= 0.1
    assert np.mean([theory.generalisation_bound(row.min(), 200, 1, 0.1) < 0.5 for row in losses]) > 0.3
    assert "'b' is the best of 2 candidates" in str(theory.best_of({"a": 0.3, "b": 0.2}, 200))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.pac_sample_size(0), "epsilon"),
        (lambda: theory.pac_sample_size(1.5), "epsilon"),
        (lambda: theory.pac_sample_size(1e-200), "more rows than"),
        (lambda: theory.pac_sample_size(0.1, delta=1), "delta"),
        (lambda: theory.generalisation_gap(100, delta=math.nan), "delta"),
        (lambda: theory.generalisation_gap(100, 0), "candidates"),
        (lambda: theory.generalisation_bound(2.5, 100), "from 0 to 1"),
        (lambda: theory.best_of({"a": 7}, 100), "candidate 'a'"),
        (lambda: theory.best_of([], 100), "no candidates"),
    ],
)
def test_out_of_range_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
