"""Tests of fold scores, on foldwise's own splits and with its own test functions."""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np

from benchmarks.error_rates.learners import LEARNERS, TEST, TRAIN, row_values, split_scores
from foldwise.core.estimate import Estimate
from foldwise.core.seeds import generator
from foldwise.inference.elimination import standings_of
from foldwise.splits import FiveByTwo, HalfSplits, KFold
from foldwise.stats.conservative_z import conservative_z
from foldwise.stats.five_by_two import five_by_two_f, five_by_two_t
from foldwise.stats.folds import default_design, fold_test
from foldwise.stats.tails import Question
from foldwise.stats.ttests import corrected_t, paired_t

MANY = 6
FOLD_T = ("fold t, 2 learners", "fold t, 6 learners")
SHOWN = (*FOLD_T, "corrected t, same splits", "5×2cv t", "5×2cv F")
HALVES = HalfSplits()


def roles_of(splits):
    roles = np.zeros((len(splits), splits.rows), np.int8)
    for role, (train, test) in zip(roles, splits, strict=True):
        role[train], role[test] = TRAIN, TEST
    return roles


@cache
def fixed_roles(scheme, rows, positives, groups):
    """Rows are exchangeable within a class, so the long designs are drawn once for each class count."""
    y = None if positives is None else np.arange(rows) >= rows - positives
    return roles_of(scheme.make(rows, y, np.arange(rows) % groups if groups else None))


def nested_cv_p(setting, blocks, y, roles, folds):
    """Bates, Hastie and Tibshirani's (2024) interval for the difference in loss, read as a test."""
    tested = (roles == TEST).reshape(-1, folds, len(y))
    first, second = np.array(list(combinations(range(folds), 2))).T
    both = (tested[:, first] | tested[:, second]).reshape(-1, len(y))
    inner_roles = np.where(both, np.int8(TEST), np.int8(TRAIN))

    def gaps(roles):
        a, b = (row_values(setting.metric, LEARNERS[setting.learner](x, y, roles), y) for x in blocks[:2])
        return np.subtract(a, b, dtype=float).reshape(len(tested), -1, len(y))

    outer, inner, sizes = gaps(roles) * tested, gaps(inner_roles), tested.sum(axis=2)
    outer_mean = outer.sum(axis=2) / sizes
    outer_variance = ((outer**2).sum(axis=2) - sizes * outer_mean**2) / (sizes - 1)
    # With fold k held out, the pair (k, j) gives the inner errors on fold j.
    inner_sum = sum(
        (inner * tested[:, scored]).sum(axis=2) @ np.eye(folds)[held]
        for held, scored in ((first, second), (second, first))
    )
    inner_mean = inner_sum / (len(y) - sizes)
    mse = np.mean((inner_mean - outer_mean) ** 2 - outer_variance / sizes) * (folds - 1) / folds
    naive = outer_variance.mean() / len(y)
    bias = (2 - 2 / folds) * (inner_mean.mean() - outer_mean.mean())
    error = np.sqrt(np.clip(mse, naive, folds * naive))
    return Question().studentised("nested_cv", inner_mean.mean() - bias, error).p


def trial(setting, rng, every_candidate):
    """Each test's p-value on one fresh data set."""
    blocks, y, groups = setting.draw(rng, MANY if setting.rival_signal is None else 2)
    stratified = setting.classifies

    def scores(roles, count=2):
        learner = LEARNERS[setting.learner]
        return [split_scores(setting.metric, learner(x, y, roles), y, roles) for x in blocks[:count]]

    def fixed(scheme):
        positives = int(y.sum()) if stratified and groups is None else None
        return fixed_roles(scheme, setting.rows, positives, setting.groups)

    design = default_design(setting.rows, scores_only=True)
    sizes = {
        "units": setting.groups or setting.rows,
        "rarest": int(min(y.sum(), (1 - y).sum())) if stratified else None,
    }
    splits = KFold(design.folds, design.repeats).make(
        setting.rows, y == 1 if stratified else None, groups, seed=int(rng.integers(2**31))
    )
    default, share = scores(roles_of(splits), MANY), splits.test_share
    pairs = standings_of(
        setting.metric,
        "lower" if setting.metric == "MSE" else "higher",
        0.95,
        {name: {setting.metric: Estimate(own.mean())} for name, own in enumerate(default)},
        lambda a, b: fold_test(default[a], default[b], test_share=share, folds=splits.folds, **sizes),
        "fold t",
    ).pairs
    found = {FOLD_T[0]: pairs[0].test.p}
    if len(pairs) > 1:
        found[FOLD_T[1]] = min(pair.p_adjusted for pair in pairs)
    a, b = scores(fixed(FiveByTwo()))
    found |= {"5×2cv t": five_by_two_t(a, b).p, "5×2cv F": five_by_two_f(a, b).p}
    found["corrected t, same splits"] = corrected_t(*default[:2], test_share=share).p
    if not every_candidate:
        return found
    found["fold t, 5×2"] = fold_test(a, b, test_share=1, folds=2, **sizes).p
    a, b = scores(fixed(KFold(10, 10)))
    for name, count in (("10 folds", 10), ("10×10", 100)):
        found[f"plain t, {name}"] = paired_t(a[:count], b[:count]).p
        found[f"corrected t, {name}"] = corrected_t(a[:count], b[:count], test_share=1 / 9).p
        found[f"fold t, {name}"] = fold_test(a[:count], b[:count], test_share=1 / 9, folds=10, **sizes).p
    for name, count in (("3×10", 30), ("10×10", 100)):
        t = corrected_t(a[:count], b[:count], test_share=1 / 9).statistic
        found[f"corrected t, {name}, 9 df"] = Question().studentised("", t, 1, df=9).p
    (a, halves_a), (b, halves_b) = map(HALVES.arrange, scores(fixed(HALVES)))
    found["conservative Z"] = conservative_z(a, b, halves_a=halves_a, halves_b=halves_b).p
    if setting.metric != "AUC" and groups is None:  # It needs a loss for each of independent rows.
        found["nested CV"] = nested_cv_p(setting, blocks, y, fixed(KFold(5, 10)), folds=5)
    return found


def rejection_rates(setting, trials, every_candidate=False):
    rng, rejected = generator(0, str(setting)), Counter()
    for _ in range(trials):
        rejected.update({name: int(p < 0.05) for name, p in trial(setting, rng, every_candidate).items()})
    fixed_roles.cache_clear()
    return {name: count / trials for name, count in rejected.items()}
