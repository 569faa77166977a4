import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.core.errors import InputError
from foldwise.metrics import METRICS
from foldwise.stats.optimism import bootstrap_error, no_information_rate


def test_an_out_of_bag_error_above_chance_is_clipped(cases):
    case = cases["b632plus-clipping"]
    result = bootstrap_error(
        *(case["input"][k] for k in ("apparent_error", "out_of_bag_error", "no_information_rate"))
    )
    assert result.relative_overfitting == case["expected"]["relative_overfitting"]
    assert result.point632_plus == pytest.approx(case["expected"]["error"]["value"])


def test_the_weighted_form_agrees():
    rate = (0.3 - 0.1) / (0.5 - 0.1)
    weight = 0.632 / (1 - 0.368 * rate)
    result = bootstrap_error(0.1, 0.3, 0.5)
    assert result.point632 == pytest.approx(0.2264)
    assert result.point632_plus == pytest.approx((1 - weight) * 0.1 + weight * 0.3)


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_estimates_stay_between_the_errors_and_mirror_for_scores(apparent, out_of_bag, chance):
    result = bootstrap_error(apparent, out_of_bag, chance)
    assert 0 <= result.relative_overfitting <= 1
    assert min(apparent, out_of_bag) - 1e-12 <= result.point632_plus <= max(apparent, out_of_bag) + 1e-12
    mirrored = bootstrap_error(-apparent, -out_of_bag, -chance, better="higher")
    assert mirrored.point632_plus == pytest.approx(-result.point632_plus)


@pytest.mark.parametrize("metric", [m for m in METRICS.values() if m.on_all_pairings], ids=lambda m: m.name)
def test_a_metric_on_all_pairings_is_that_of_the_crossed_rows(metric):
    y, said, weights = np.random.default_rng(0).integers(1, 4, (3, 20))
    crossed = metric(np.repeat(y, 20), np.tile(said, 20), weights=np.outer(weights, weights).ravel())
    assert metric.on_all_pairings(metric.read(y, said, weights=weights)) == pytest.approx(crossed)


def test_the_no_information_rate_is_the_mean_over_all_pairings():
    y, said = np.random.default_rng(0).integers(0, [[3], [4]], (2, 50))
    assert no_information_rate(y, said) == pytest.approx((y[:, None] != said).mean())
    assert no_information_rate(y, said, "squared") == pytest.approx(((y[:, None] - said) ** 2).mean())


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="finite"):
        bootstrap_error(0, float("nan"), 0.5)
    with pytest.raises(InputError, match="text and numbers"):
        no_information_rate(["0", "1"], [0, 1])
