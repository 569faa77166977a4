"""The tests of fw.stats, `rank` and `plan`."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import foldwise as fw
from benchmarks.speed import Case, close
from foldwise.cli.app import main


def pair(rows):
    rng = np.random.default_rng(0)
    level = rng.random(rows)
    return level + rng.normal(0.3 / rows**0.5, 0.2, rows), level + rng.normal(0, 0.2, rows)


def table(datasets, models, decimals=3):
    import pandas as pd

    rng = np.random.default_rng(0)
    scores = rng.beta(5, 2, (datasets, 1)) + rng.normal(
        np.linspace(0, 0.05, models), 0.03, (datasets, models)
    )
    return pd.DataFrame(scores.round(decimals), columns=[f"m{model}" for model in range(models)])


def labels(rows, models):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return y, [y ^ (rng.random(rows) < 0.2) for _ in range(models)]


def t_tests(rows):
    from scipy import stats

    a, b = pair(rows)
    return {"foldwise": lambda: fw.stats.paired_t(a, b).p, "SciPy": lambda: stats.ttest_rel(a, b).pvalue}


def one_sample(rows):
    from scipy import stats

    a, _ = pair(rows)
    return {
        "foldwise": lambda: fw.stats.one_sample_t(a, 0.5).p,
        "SciPy": lambda: stats.ttest_1samp(a, 0.5).pvalue,
    }


def wilcoxon(rows):
    from scipy import stats

    a, b = pair(rows)
    method = "exact" if rows <= 100 else "asymptotic"
    return {
        "foldwise": lambda: fw.stats.wilcoxon(a, b, interval=False).p,
        "SciPy": lambda: stats.wilcoxon(a, b, method=method).pvalue,
    }


def sign(rows):
    from statsmodels.stats.descriptivestats import sign_test

    a, b = pair(rows)
    return {"foldwise": lambda: fw.stats.sign_test(a, b).p, "statsmodels": lambda: sign_test(a - b)[1]}


def permutation(rows):
    from scipy import stats

    a, b = pair(rows)
    return {
        "foldwise": lambda: fw.stats.permutation_test(a, b).p,
        "SciPy": lambda: (
            stats.permutation_test((a - b,), np.mean, permutation_type="samples", batch=500, rng=0).pvalue
        ),
    }


def mcnemar(rows):
    from mlxtend import evaluate

    y, (a, b) = labels(rows, 2)
    return {
        "foldwise": lambda: fw.stats.mcnemar(y, a, b).p,
        "mlxtend": lambda: evaluate.mcnemar(evaluate.mcnemar_table(y, a, b), exact=True)[1],
    }


def cochran(rows):
    from mlxtend import evaluate

    y, models = labels(rows, 5)
    return {
        "foldwise": lambda: fw.stats.cochran_q(dict(enumerate(models)), y=y).p,
        "mlxtend": lambda: evaluate.cochrans_q(y, *models)[1],
    }


def binomial(rows):
    from scipy import stats

    def theirs():
        result = stats.binomtest(rows // 9, rows, 0.1)
        result.proportion_ci()
        return result.pvalue

    return {
        "foldwise": lambda: fw.stats.binomial_test(rows // 9, rows, 0.1, alternative="two-sided").p,
        "SciPy": theirs,
    }


def holm(count):
    # statsmodels' time is that of a garbage collection which it forces, so it is no fair peer.
    return {"foldwise": partial(fw.stats.holm, np.random.default_rng(0).random(count) ** 4)}


def friedman(shape):
    from scipy import stats

    scores = table(*shape).to_numpy()
    return {
        "foldwise": lambda: fw.stats.friedman(scores).p,
        "SciPy": lambda: stats.friedmanchisquare(*scores.T).pvalue,
    }


def nemenyi(shape):
    import scikit_posthocs

    scores = table(*shape)
    return {
        "foldwise": lambda: [test.p for test in fw.stats.nemenyi(scores, better="higher").values()],
        "scikit-posthocs": lambda: scikit_posthocs.posthoc_nemenyi_friedman(scores).to_numpy()[
            np.triu_indices(shape[1], 1)
        ],
    }


def bayesian_signed_rank(rows):
    import baycomp

    a, b = pair(rows)

    def ours():
        result = fw.stats.bayesian_signed_rank(a, b, rope=0.05)
        return result.greater, result.equivalent, result.less

    return {"foldwise": ours, "baycomp": lambda: baycomp.two_on_multiple(a, b, rope=0.05, random_state=0)}


def bayesian_t(splits):
    import baycomp

    a, b = pair(splits)
    return {
        "foldwise": lambda: fw.stats.bayesian_t(a, b, test_share=1 / 9, rope=0.05).greater,
        "baycomp": lambda: baycomp.two_on_single(a, b, rope=0.05, runs=splits // 10)[0],
    }


def rank(shape):
    import autorank

    scores = table(*shape)

    def theirs():
        with contextlib.redirect_stdout(io.StringIO()):
            return (
                autorank.autorank(scores, force_mode="nonparametric")
                .rankdf["meanrank"]
                .sort_index()
                .to_numpy()
            )

    def ours():
        result = fw.rank(scores, "higher")
        assert result.groups
        return [value for _, value in sorted(result.mean_ranks.items())]

    return {"foldwise": ours, "autorank": theirs}


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        main(list(arguments))


def rank_command(shape, *options):
    folder = tempfile.TemporaryDirectory()
    table(*shape).to_csv(Path(folder.name, "scores.csv"), index_label="dataset")
    return {"foldwise": lambda: command("rank", f"{folder.name}/scores.csv", "--better", "higher", *options)}


def plan_mean(difference):
    from statsmodels.stats.power import TTestPower

    return {
        "foldwise": lambda: fw.plan(sd=1, difference=difference).rows,
        "statsmodels": lambda: np.ceil(TTestPower().solve_power(difference, alpha=0.05, power=0.8)),
    }


def plan_pilot(rows):
    y, (a, b) = labels(rows, 2)
    return {"foldwise": lambda: fw.plan(y, {"a": a, "b": b}, metric="accuracy", difference=0.01).rows}


def alone(function, *arguments, **keywords):
    return lambda: {"foldwise": partial(function, *arguments, **keywords)}


def within_sampling_error(ours, theirs):
    return bool(np.allclose(ours, theirs, atol=0.03))


def cases():
    rows, shapes = (100, 100_000, 1_000_000), ((14, 4), (128, 40), (1_280, 40))
    for name, build, sizes, agree in (
        ("paired_t", t_tests, rows, close),
        ("one_sample_t", one_sample, rows, close),
        ("wilcoxon", wilcoxon, (30, 10_000, 100_000), lambda a, b: np.isclose(a, b, rtol=1e-4)),
        ("sign_test", sign, (30, 10_000, 100_000), close),
        ("permutation_test", permutation, (12, 100, 1_000), within_sampling_error),
        ("mcnemar", mcnemar, rows, close),
        ("cochran_q, 5 models", cochran, rows, close),
        ("binomial_test", binomial, rows, close),
        ("holm", holm, (10, 780, 7_800), close),
        ("bayesian_t", bayesian_t, (10, 100, 1_000), close),
        ("plan from a pilot", plan_pilot, rows, close),
    ):
        for size in sizes:
            yield Case(f"{name}, {size:,} rows", partial(build, size), agree=agree)
    for shape in shapes:
        size = f"{shape[0]:,} data sets by {shape[1]}"
        yield Case(f"friedman, {size}", partial(friedman, shape))
        yield Case(
            f"nemenyi, {size}", partial(nemenyi, shape), agree=lambda a, b: np.allclose(a, b, atol=1e-6)
        )
        yield Case(
            f"rank, all pairs, {size}", partial(rank, shape), {"autorank": 1} if shape == (128, 40) else {}
        )
        yield Case(f"the command rank, {size}", partial(rank_command, shape))
    yield Case("rank, all pairs exact with ties, 85 data sets by 40", partial(rank, (85, 40)))
    yield Case(
        "the command rank --rope, 1,000 data sets by 5", partial(rank_command, (1_000, 5), "--rope=0.01")
    )
    for size in (14, 54, 128):
        build = partial(bayesian_signed_rank, size)
        yield Case(f"bayesian_signed_rank, {size} data sets", build, {"baycomp": 10}, within_sampling_error)
    for difference in (0.5, 0.05, 0.015):
        yield Case(f"plan for a mean, difference {difference}", partial(plan_mean, difference))
    yield Case("plan for two accuracies", alone(fw.plan, rate=(0.85, 0.87)))
    yield Case("the command plan", alone(command, "plan", "--rate", "0.85,0.87"))
    yield Case("wilcoxon with its interval, 100,000 rows", alone(fw.stats.wilcoxon, *pair(100_000)))
    yield Case("fold_test, 50 splits", alone(fw.stats.fold_test, *pair(50), test_share=0.25, folds=5))
    yield Case("corrected_t, 100 splits", alone(fw.stats.corrected_t, *pair(100), test_share=1 / 9))
    yield Case("five_by_two_t", alone(fw.stats.five_by_two_t, *pair(10)))
    yield Case("five_by_two_f", alone(fw.stats.five_by_two_f, *pair(10)))
    yield Case("conservative_z", alone(fw.stats.conservative_z, pair(15)[0], halves_a=np.transpose(pair(10))))
