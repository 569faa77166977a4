from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.core.errors import InputError
from foldwise.theory import decompose


def test_the_hard_cases(cases):
    case = cases["biasvar-zero-one"]
    result = decompose(case["input"]["y_true"], case["input"]["predictions_per_round"], "zero_one").to_dict()
    assert {key: result[key] for key in case["expected"]} == case["expected"]
    case = cases["biasvar-integer-truth"]
    result = decompose(case["input"]["y_true"], case["input"]["predictions_per_round"])
    assert [result.loss, result.bias, result.variance] == pytest.approx(
        [v["value"] for v in case["expected"].values()]
    )
    assert result.noise is None and "includes the noise" in str(result)


@given(seed=st.integers(0, 999), classes=st.integers(2, 5), rounds=st.integers(2, 25))
def test_zero_one_parts_match_counting_by_hand(seed, classes, rounds):
    rng = np.random.default_rng(seed)
    y, predictions = rng.integers(classes, size=30), rng.integers(classes, size=(rounds, 30))
    tested = rng.random(predictions.shape) < 0.6
    rows = []
    for row in tested.any(axis=0).nonzero()[0]:
        said = predictions[tested[:, row], row]
        votes = Counter(said)
        mains = [label for label in votes if votes[label] == max(votes.values())]
        rows.append([np.mean(said != y[row]), np.mean(y[row] != mains), np.mean(said != mains[0])])
    names = np.array(list("edcba"))
    result = decompose(names[y], names[predictions], "zero_one", tested=tested)
    assert [result.loss, result.bias, result.variance] == pytest.approx(np.mean(rows, axis=0))
    assert result.bias + result.unbiased_variance - result.biased_variance == pytest.approx(result.loss)
    assert result.rows == len(rows)


def test_label_noise_is_separated():
    rng = np.random.default_rng(0)
    best = rng.integers(2, size=4000)
    measured, predictions = (
        best[:, None] ^ (rng.random((4000, 15)) < 0.1),
        best ^ (rng.random((60, 4000)) < 0.2),
    )
    for result in (
        decompose(measured[:, 0], predictions, "0-1", truth=best),
        decompose(measured, predictions, "0-1"),
    ):
        # Domingos's factor on the noise is 2·P(prediction is the best class) − 1.
        assert [result.bias, result.variance, result.noise] == pytest.approx([0, 0.2, 0.6 * 0.1], abs=0.01)
        total = result.bias + result.unbiased_variance - result.biased_variance + result.noise
        assert total == pytest.approx(result.loss)


@pytest.mark.parametrize("measurements", [1, 3])
def test_squared_parts_are_recovered_from_few_rounds_far_from_zero(measurements):
    rng = np.random.default_rng(0)
    truth = 1e9 + rng.normal(size=40_000)
    y = truth[:, None] + rng.normal(0, 0.7, (40_000, measurements))
    predictions = truth + 0.5 + rng.normal(size=(4, 40_000))
    result = decompose(y, predictions, truth=truth if measurements == 1 else None, unbiased=True)
    assert [result.bias, result.variance, result.noise] == pytest.approx([0.25, 1, 0.49], abs=0.02)
    assert result.bias + result.variance + result.noise == pytest.approx(result.loss, rel=1e-12)
    assert result.loss == pytest.approx(((predictions[:, :, None] - y) ** 2).mean())


def test_intervals_cover_when_rounds_move_all_rows_together():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        predictions = rng.normal(0, 0.5, (60, 1)) + rng.normal(0, 0.5, (60, 200))
        estimates = decompose(rng.normal(size=200), predictions, unbiased=True).estimates
        truths = {"loss": 1.5, "bias": 1, "variance": 0.5}
        covered.append(
            [estimates[part].low <= value <= estimates[part].high for part, value in truths.items()]
        )
    assert (np.mean(covered, axis=0) > 0.9).all() and (np.mean(covered, axis=0) < 0.995).all()


def test_copies_within_a_group_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    y, predictions = rng.normal(size=40), rng.normal(size=(20, 40))
    copied = decompose(y.repeat(5), predictions.repeat(5, axis=1), groups=np.arange(200) // 5)
    assert copied.estimates["bias"].high == pytest.approx(decompose(y, predictions).estimates["bias"].high)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [[0, 1], [1, 1]], "log_loss"), "'log_loss' has no bias-variance decomposition"),
        (([0, 1, 2], [[0, 1], [1, 1]]), "by 3 rows"),
        (([0, 1], [[0, 1]]), "2 or more rounds"),
        (([0, 1], [[0, 1], [1, np.nan]]), "Round 2 of the predictions has a missing value in row 2"),
        (
            (["a", "b"], [["a", "b"], [None, "b"]], "0-1"),
            "Round 2 of the predictions has a missing value in row 1",
        ),
        (([0, 1], [[0.2, 1], [1, 1]], "0-1"), "fractions"),
        ((["0", "1"], [[0, 1], [1, 1]], "0-1"), "mixed type"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        decompose(*arguments)
