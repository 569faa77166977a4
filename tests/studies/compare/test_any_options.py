"""Any mix of options on small, odd rows gives a sound result or a clean refusal."""

import json

import numpy as np
import pytest

import foldwise as fw
from foldwise.metrics import METRICS

TRIALS = 400


def drawn(rng):
    rows, classes = rng.choice([1, 2, 3, 7, 40]), rng.choice([0, 1, 2, 2, 2, 3])
    truth = rng.integers(classes, size=rows) if classes else rng.normal(size=rows).round(rng.choice([0, 3]))
    kinds = [
        lambda: truth,
        lambda: rng.permutation(truth),
        lambda: np.zeros(rows),
        lambda: rng.random(rows).round(rng.choice([1, 5])),
        lambda: rng.normal(size=rows),
        lambda: rng.dirichlet(np.ones(max(classes, 2)), rows),
    ]
    usual = rng.integers(len(kinds))
    models = {
        name: kinds[usual if rng.random() < 0.8 else rng.integers(len(kinds))]()
        for name in "abc"[: rng.integers(1, 4)]
    }
    suited = [
        name for name, metric in METRICS.items() if metric.input.name == ("classes" if classes else "numbers")
    ]
    choices = {
        "metric": (0.7, rng.choice(suited, rng.integers(1, 3)).tolist()),
        "groups": (0.3, rng.integers(rng.choice([1, 3, 20]), size=rows)),
        "weights": (0.3, rng.integers(3, size=rows) * rng.lognormal(0, rng.choice([0, 5]), rows)),
        "by": (0.15, rng.integers(3, size=rows)),
        "folds": (0.15, rng.integers(3, size=rows)),
        "positive": (0.15, 1),
        "threshold": (0.15, [0.5, "f1", "youden", "precision>=0.9", "recall>=0.9"][rng.integers(5)]),
        "cost": (0.15, "fn=5"),
        "baseline": (0.2, "a"),
        "target_error": (0.05, 0.3),
        "method": (0.25, rng.choice(["bootstrap", "bca", "wilson", "delong", "t"]).item()),
        "test": (
            0.15,
            rng.choice(["bootstrap", "sign", "wilcoxon", "permutation", "paired_t", "corrected_t"]).item(),
        ),
    }
    return truth, models, {name: value for name, (chance, value) in choices.items() if rng.random() < chance}


@pytest.mark.filterwarnings("error")
def test_a_result_or_a_refusal():
    answered = 0
    for trial in range(TRIALS):
        truth, models, options = drawn(np.random.default_rng(trial))
        try:
            result = fw.compare(truth, models, resamples=40, **options)
        except fw.InputError:
            continue
        data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert str(result) and result.charts(), trial
        for estimate in (estimate for row in data["models"].values() for estimate in row.values()):
            assert estimate["low"] < estimate["high"] if estimate["low"] is not None else estimate["note"], (
                trial
            )
        assert all(pair["p"] is None or 0 < pair["p"] <= pair["p_adjusted"] <= 1 for pair in data["pairs"]), (
            trial
        )
        answered += 1
    assert answered > TRIALS / 3
