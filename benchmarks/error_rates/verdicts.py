"""The default test between learners, by the route that every verb takes, beside the fold t test."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks.error_rates.folds import MANY, roles_of
from benchmarks.error_rates.learners import LEARNERS, TEST
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.core.seeds import generator
from foldwise.inference.split_design import SplitDesign
from foldwise.inference.split_scores import SplitScores
from foldwise.metrics import find_metric
from foldwise.splits import KFold, parse_scheme
from foldwise.stats.adjust import holm
from foldwise.stats.folds import default_design

NULL_COLUMNS = ("row t, a pair", "row t, any of six", "fold t, a pair")
METRICS_OF_CLASSES = ("roc_auc", "accuracy", "brier", "f1", "average_precision")
METRICS_OF_NUMBERS = ("rmse", "mae", "r2")


def split_scores(metric, y, groups, splits, predicted, weights=None):
    """`predicted` has each learner's numbers for the test rows, split after split. Whole `y` are two classes."""
    tests = [splits.test(split) for split in range(len(splits))]
    row = np.concatenate(tests)
    split = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    rows = Predictions(y[row], weights=None if weights is None else weights[row])

    def read(values):
        if y.dtype.kind == "f":
            return replace(rows, values=values)
        labels = (values > 0.5).astype(np.int32)
        return replace(rows, classes=(0, 1), positive=1, labels=labels, scores=values, probabilities=values)

    units = len(y) if groups is None else int(groups.max()) + 1
    design = SplitDesign(len(splits), splits.folds, splits.test_share, units)
    learners = {name: OutOfFold(split, row, read(values)) for name, values in predicted.items()}
    return SplitScores.from_predictions(learners, [find_metric(metric)], design, groups)


def fold_t_tests(scores):
    by_fold, design = scores.deciding.by_fold, scores.deciding.design
    return {(a, b): design.difference(by_fold[a], by_fold[b]) for a, b in combinations(by_fold, 2)}


def simulated(setting, rng, learners):
    blocks, y, groups = setting.draw(rng, learners)
    design = default_design(setting.rows)
    scheme = parse_scheme(setting.splits) if setting.splits else KFold(design.folds, design.repeats)
    splits = scheme.make(
        setting.rows, y == 1 if setting.classifies else None, groups, seed=int(rng.integers(2**31))
    )
    roles = roles_of(splits)
    predicted = {str(n): LEARNERS[setting.learner](x, y, roles)[roles == TEST] for n, x in enumerate(blocks)}
    weights = rng.lognormal(size=setting.rows) if setting.weighted else None
    metric = {"AUC": "roc_auc"}.get(setting.metric, setting.metric.lower())
    return split_scores(
        metric, y.astype(np.int32) if setting.classifies else y, groups, splits, predicted, weights
    )


def rejection_rates(setting, trials):
    """Equal learners come six at a time, and all fifteen pairs count; unequal ones come in twos."""
    rng, found = generator(0, f"verdicts, {setting}"), []
    learners = MANY if setting.rival_signal is None else 2
    for _ in range(trials):
        scores = simulated(setting, rng, learners)
        standings = scores.standings()
        of_rows = np.mean([pair.test.p < 0.05 for pair in standings.pairs])
        of_folds = np.mean([test.p < 0.05 for test in fold_t_tests(scores).values()])
        found.append((of_rows, len(standings.tied) < learners, of_folds))
    return dict(zip(NULL_COLUMNS, np.mean(found, axis=0), strict=True))


def _by_row_t(scores):
    """Each pair's difference and each learner's score with their intervals, and who is ruled out."""
    standings = scores.standings()
    differences = [pair.test.as_estimate() for pair in standings.pairs]
    own = [row[standings.metric] for row in standings.models.values()]
    return differences, own, [name not in standings.tied for name in standings.models]


def _by_fold_t(scores):
    """The same by the fold t test, with Holm's adjustment over all pairs."""
    scores = replace(scores, design=replace(scores.design, test="fold_t"))
    tests, values = fold_t_tests(scores), scores.deciding.values
    best = (max if scores.metrics[0].better == "higher" else min)(values, key=values.get)
    adjusted = holm([test.p for test in tests.values()])
    differing = [set(pair) for pair, p in zip(tests, adjusted, strict=True) if p < 0.05]
    differences = [test.as_estimate() for test in tests.values()]
    return differences, list(map(scores.estimate, values)), [{best, name} in differing for name in values]


def _coverage_and_width(estimates):
    """Of estimates by draw and by quantity. The truth is the mean over the draws."""
    value, low, high = np.array([[(e.value, e.low, e.high) for e in draw] for draw in estimates]).T
    truth = value.mean(axis=1, keepdims=True)
    ideal = 2 * 1.96 * value.std(axis=1, ddof=1)
    return np.mean((low <= truth) & (truth <= high), axis=1), np.nanmean(high - low, axis=1) / ideal


def on_population(population, draws):
    """By metric and test: how often each worse learner is ruled out, and how good the intervals are."""
    samples, found = [population.draw(number) for number in range(draws)], {}
    for metric in METRICS_OF_NUMBERS if samples[0][0].dtype.kind == "f" else METRICS_OF_CLASSES:
        scores = [split_scores(metric, *sample) for sample in samples]
        means = np.mean([list(one.deciding.values.values()) for one in scores], axis=0)
        best = means.argmax() if find_metric(metric).better == "higher" else means.argmin()
        for test, judge in {"row t": _by_row_t, "fold t": _by_fold_t}.items():
            differences, own, ruled_out = zip(*map(judge, scores), strict=True)
            coverage, width = _coverage_and_width(differences)
            found[metric, test] = {
                "ruled out": np.delete(np.mean(ruled_out, axis=0), best),
                "width": width,
                "coverage": coverage,
                "own coverage": _coverage_and_width(own)[0],
            }
    return found
