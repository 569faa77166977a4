"""python -m benchmarks.designs: compare's error rates in every design, and in the cases that are hardest for it.

Two models are compared on fresh test sets. The table gives the worse model's coverage, the false alarms, and how
often a gate would pass wrongly if the margin were the true difference, and the challenger no better.
"""

import argparse
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from joblib import Parallel, delayed
from scipy import fft, optimize, signal, special

import foldwise as fw
from foldwise.metrics import find_metric

# One of each way in which a metric can vary.
FAMILIES = [
    "accuracy",
    "precision",
    "f1",
    "roc_auc",
    "average_precision",
    "log_loss",
    "rmse",
    "median_absolute_error",
]
SKILL = 1.5
# The deviation of ordinary errors, if one in a hundred is eight times as large and the variance is 1.
_ORDINARY = 1 / np.sqrt(1.63)


@dataclass
class Layout:
    """`noise()` is standard normal in each row, with the design's dependence; `scale()` multiplies a model's."""

    noise: Callable
    columns: dict = field(default_factory=dict)
    scale: Callable = lambda: 1.0
    # The noise behind the truth, if its dependence is another.
    latent: Callable | None = None


def _in_groups(rng, groups, shared):
    own, common = rng.normal(size=len(groups)), rng.normal(size=groups.max() + 1)
    return np.sqrt(1 - shared) * own + np.sqrt(shared) * common[groups]


def rows(rng, size=1):
    return Layout(partial(rng.normal, size=300 * size))


def groups(rng, size=1):
    codes = np.arange(400 * size) // 10
    return Layout(partial(_in_groups, rng, codes, 0.3), {"groups": codes})


def zipf_groups(rng, _size=1):
    """1,000 groups, of which the largest has 13% of the rows. Large groups are easier."""
    sizes = 1_000 // np.arange(1, 1_001)
    codes = np.repeat(np.arange(1_000), sizes)
    return Layout(partial(_in_groups, rng, codes, 0.2), {"groups": codes}, lambda: sizes[codes] ** -0.05)


def weights(rng, size=1):
    return Layout(partial(rng.normal, size=500 * size), {"weights": rng.lognormal(size=500 * size)})


def series(rng, size=1, steps=7, length=300):
    """Forecasts of several steps ahead, whose errors overlap."""
    length *= size

    def noise():
        return np.convolve(rng.normal(size=length + steps - 1), np.ones(steps), "valid") / np.sqrt(steps)

    return Layout(noise, {"time": np.arange(length)})


def drift(rng, _size=1, memory=0.998, length=5_000):
    """A fifth of the noise lasts about a tenth of the series."""

    def noise():
        shocks = rng.normal(size=length) * np.sqrt(1 - memory**2)
        shocks[0] = rng.normal()
        return np.sqrt(0.2) * signal.lfilter([1], [1, -memory], shocks) + np.sqrt(0.8) * rng.normal(
            size=length
        )

    return Layout(noise, {"time": np.arange(length)})


def cycle(rng, _size=1, length=1_000):
    """Half of the noise is a wave of 100 steps, whose phase is each model's own."""
    time = np.arange(length)

    def noise():
        return np.cos(2 * np.pi * (time / 100 + rng.random())) + np.sqrt(0.5) * rng.normal(size=length)

    return Layout(noise, {"time": time})


def runs(rng, size=1, count=5):
    run, item = np.indices((count, 200 * size)).reshape(2, -1)
    return Layout(
        partial(_in_groups, rng, item, 0.6),
        {"runs": run, "groups": item},
        scale=lambda: rng.lognormal(0, 0.12, count)[run],
        latent=partial(_in_groups, rng, item, 1.0),
    )


def tasks(rng, size=1):
    task = np.repeat(np.arange(4), np.array([40, 80, 200, 500]) * size)
    return Layout(partial(rng.normal, size=len(task)), {"macro": task}, lambda: 1.3 - 0.2 * task)


def tries(rng, size=1):
    counts = rng.integers(2, 7, size=100 * size)
    item = np.repeat(np.arange(len(counts)), counts)
    sample = np.concatenate([np.arange(count) for count in counts])
    columns = {"groups": item, "samples": sample}
    return Layout(partial(_in_groups, rng, item, 0.5), columns, latent=partial(_in_groups, rng, item, 1.0))


DESIGNS = {
    "rows": rows,
    "groups": groups,
    "Zipf groups": zipf_groups,
    "lognormal weights": weights,
    "7-step forecasts": series,
    "5 runs": runs,
    "3 runs": partial(runs, count=3),
    "4 tasks": tasks,
    "2 to 6 tries": tries,
}


def equal_models(design, metric, rng, size=1):
    """The truth, two exchangeable models, and the design's columns."""
    layout = design(rng, size)
    latent, common = (layout.latent or layout.noise)(), layout.noise()
    errors = {name: (common + layout.noise()) / np.sqrt(2) * layout.scale() for name in "ab"}
    if find_metric(metric).needs == "values":
        return latent, {name: latent + error for name, error in errors.items()}, layout.columns
    y = (latent > 0.25).astype(int)
    return y, {name: _chance(y, error) for name, error in errors.items()}, layout.columns


def _chance(y, error, sharpness=1.0):
    return special.expit(sharpness * SKILL * (SKILL * (y - 0.5) + error))


def case_control(rng, _size=1):
    """200 cases, and 200 controls that stand for 50 each. A tenth of a class is flagged wrongly at 0.5."""
    y, common = np.repeat([0, 1], 200), rng.normal(size=400)
    odds = {name: 2.2 * y - 2.2 + (common + rng.normal(size=400)) / np.sqrt(2) for name in "ab"}
    return y, {name: special.expit(own) for name, own in odds.items()}, {"weights": np.where(y, 1.0, 50.0)}


@cache
def _as_flat_as(sharpness):
    """The factor on the log-odds, below 1, that costs as much log loss as this one above 1."""
    errors = special.ndtri((np.arange(100_000) + 0.5) / 100_000)

    def loss(factor):
        return -np.log(_chance(1, errors, factor)).mean()

    return optimize.brentq(lambda factor: loss(factor) - loss(sharpness), 0, 1)


def sharp_and_flat(rng, _size=1, count=50):
    y, error = rng.integers(2, size=count), rng.normal(size=count)
    return y, {"a": _chance(y, error, 2.2), "b": _chance(y, error, _as_flat_as(2.2))}, {}


def unlike_errors(draw, count, rng, _size=1):
    """Model a's errors are drawn with variance 1, as are b's normal ones."""
    return np.zeros(count), {"a": draw(rng, count), "b": rng.normal(size=count)}, {}


def _laplace(rng, count):
    return rng.laplace(size=count) / np.sqrt(2)


def _student(rng, count):
    return rng.standard_t(5, count) * np.sqrt(0.6)


def _rare_huge(rng, count):
    return rng.normal(size=count) * np.where(rng.random(count) < 0.01, 8, 1) * _ORDINARY


def lognormal_target(rng, _size=1):
    expected = rng.lognormal(size=500)
    return expected * rng.lognormal(0, 0.5, 500), {n: expected * rng.lognormal(0, 0.3, 500) for n in "ab"}, {}


def long_tail(rng, _size=1):
    """50 classes, with from 200 rows down to 1."""
    y = np.repeat(np.arange(50), np.maximum(200 / np.arange(1, 51) ** 1.3, 1).astype(int))
    right = {name: rng.random(len(y)) < 0.9 - 0.008 * y for name in "ab"}
    return y, {name: np.where(own, y, rng.integers(50, size=len(y))) for name, own in right.items()}, {}


def five_seeds(rng, _size=1):
    return None, dict(zip("ab", rng.normal(0.9, 0.01, (2, 5)).round(3), strict=True)), {"better": "higher"}


def nearly_identical(rng, _size=1, **columns):
    """Model b errs on a few more rows, and is seldom right where a is wrong."""
    y = rng.integers(2, size=500)
    right, chance = rng.random(500) < 0.85, rng.random(500)
    flipped = chance < np.where(right, 0.012, 0.004)
    return y, {"a": np.where(right, y, 1 - y), "b": np.where(right ^ flipped, y, 1 - y)}, columns


def passes(rng, _size=1):
    item, sample = np.indices((80, 8)).reshape(2, -1)
    ease = rng.normal(size=80)
    models = {name: (ease + rng.normal(size=80))[item] + rng.normal(size=640) > 0 for name in "ab"}
    return None, models, {"groups": item, "samples": sample}


@dataclass(frozen=True)
class Setting:
    name: str
    metric: str | None
    draw: Callable
    equal: bool = True


def crossed(name, design, metric):
    return Setting(name, metric, partial(equal_models, design, metric))


GRID = [crossed(name, design, metric) for name, design in DESIGNS.items() for metric in FAMILIES]
HARD = [
    *(Setting("case-control", m, case_control) for m in ("precision", "f1", "average_precision", "accuracy")),
    *(Setting(f"sharp and flat, {n}", "log_loss", partial(sharp_and_flat, count=n)) for n in (30, 100, 500)),
    *(Setting(f"Laplace errors, {n}", "rmse", partial(unlike_errors, _laplace, n)) for n in (50, 500)),
    *(Setting(f"Student errors, {n}", "rmse", partial(unlike_errors, _student, n)) for n in (50, 500)),
    Setting("50 long-tailed classes", "balanced_accuracy", long_tail),
    Setting("five seeds", None, five_seeds),
    Setting("8 tries", "pass@3", passes),
    *(Setting("nearly identical", metric, nearly_identical, equal=False) for metric in ("accuracy", "f1")),
    Setting(
        "nearly identical, in groups",
        "accuracy",
        partial(nearly_identical, groups=np.arange(500) // 5),
        False,
    ),
    crossed("7-step forecasts, 100", partial(series, length=100), "rmse"),
    crossed("2 runs", partial(runs, count=2), "accuracy"),
    crossed("long drift", drift, "accuracy"),
]
# No method sees an error that the sample lacks. These show how often the result says so.
BEYOND = [
    Setting("lognormal target", "rmse", lognormal_target),
    *(Setting(f"rare huge errors, {n}", "rmse", partial(unlike_errors, _rare_huge, n)) for n in (200, 2_000)),
]


def true_values(setting, rng, draws=600):
    """Of all the rows of many test sets; for a mean over runs or tasks, the mean over some large ones."""
    y, _, columns = setting.draw(rng)
    if y is None:
        found = [compared(setting, rng, 0, 20).standings for _ in range(draws)]
        return np.mean([[each.value(name) for name in "ab"] for each in found], axis=0)
    metric = find_metric(setting.metric)
    score = partial(metric, threshold=0.5) if metric.needs == "labels" and y.max() == 1 else metric
    if part := next((role for role in ("runs", "macro") if role in columns), None):
        values = []
        for _ in range(draws // 6):
            y, models, columns = setting.draw(rng, 10)
            for own in models.values():
                values += [
                    score(y[columns[part] == k], own[columns[part] == k]) for k in np.unique(columns[part])
                ]
        return np.full(2, np.mean(values))
    sets = [setting.draw(rng) for _ in range(min(2_000_000 // len(y), 4 * draws))]
    truth = np.concatenate([y for y, _, _ in sets])
    weights = np.concatenate([columns.get("weights", np.ones(len(y))) for y, _, columns in sets])
    return np.array([score(truth, np.concatenate([m[n] for _, m, _ in sets]), weights=weights) for n in "ab"])


def compared(setting, rng, seed, resamples):
    y, models, columns = setting.draw(rng)
    return fw.compare(y, models, metric=setting.metric, resamples=resamples, seed=seed, **columns)


@dataclass(frozen=True)
class Rates:
    coverage: float
    false_alarms: float
    false_passes: float
    width: float
    fragile: float
    contradictions: int


def rates_of(setting, trials, resamples=256, seed=0, draws=600):
    """`width` is the difference's median interval over the ideal one; `fragile` the share of trials that say so."""
    rng = np.random.default_rng([seed, zlib.crc32(f"{setting.name} {setting.metric}".encode())])
    truths = true_values(setting, rng, draws)
    truths = np.full(2, truths.mean()) if setting.equal else truths
    covered, tests = [], []
    for trial in range(trials):
        result = compared(setting, rng, trial, resamples)
        estimates = [result.models[name][result.standings.metric] for name in "ab"]
        covered.append(
            [each.low <= truth <= each.high for each, truth in zip(estimates, truths, strict=True)]
        )
        test = result.pairs[0].test
        tests.append((test.effect, test.low, test.high, test.p, any(each.fragile for each in estimates)))
    effect, low, high, p, fragile = np.array(tests).T
    gap = truths[0] - truths[1]
    return Rates(
        coverage=np.mean(covered, axis=0).min(),
        false_alarms=np.mean(p < 0.05) if setting.equal else np.nan,
        false_passes=max(np.mean(low > gap) if gap <= 0 else 0, np.mean(high < gap) if gap >= 0 else 0),
        width=np.nanmedian(high - low) / (3.92 * np.nanstd(effect)),
        fragile=fragile.mean(),
        contradictions=int(np.sum((p < 0.05) != ((low > 0) | (high < 0)))),
    )


def diebold_and_mariano(gaps, steps=7):
    """Whether their test rejects, without and with Harvey's correction. It is told the horizon."""
    count, centred = len(gaps), gaps - gaps.mean()
    total = centred @ centred + 2 * sum(centred[k:] @ centred[:-k] for k in range(1, steps))
    statistic = abs(gaps.sum()) / np.sqrt(total if total > 0 else centred @ centred)
    corrected = statistic * np.sqrt((count + 1 - 2 * steps + steps * (steps - 1) / count) / count)
    return statistic > 1.96, corrected > special.stdtrit(count - 1, 0.975)


def equal_weighted_cosines(gaps):
    """Whether Lazarus, Lewis, Stock and Watson's (2018) test rejects, with their rule for the degrees of freedom."""
    df = int(0.4 * len(gaps) ** (2 / 3))
    mean, *waves = fft.dct(gaps, norm="ortho")[: df + 1]
    return abs(mean) > special.stdtrit(df, 0.975) * np.sqrt(np.mean(np.square(waves)))


SERIES = [
    *((f"7 steps, {n:,}", partial(series, length=n), 1) for n in (100, 300, 1000)),
    ("drift, 5,000", drift, 1),
    ("cycle, 1,000", cycle, 1),
    ("7 steps, 300", series, 1.3),
    ("7 steps, 1,000", partial(series, length=1000), 1.2),
    ("cycle, 1,000", cycle, 1.1),
]


def print_series(trials, seed):
    """How often each test rejects, for errors in a ratio of scales."""
    print("| Series | Ratio of RMSEs | Diebold and Mariano | With Harvey's correction | Cosines | `time=` |")
    print("|---" * 6 + "|")
    rng = np.random.default_rng(seed)
    for name, design, ratio in SERIES:
        rejected = []
        for _ in range(trials):
            layout = design(rng)
            a, b = layout.noise(), ratio * layout.noise()
            gaps = a * a - b * b
            ours = (
                fw.compare(np.zeros(len(a)), {"a": a, "b": b}, metric="mse", **layout.columns).pairs[0].test
            )
            rejected.append((*diebold_and_mariano(gaps), equal_weighted_cosines(gaps), ours.p < 0.05))
        print(f"| {name} | {ratio} | " + " | ".join(f"{x:.1%}" for x in np.mean(rejected, axis=0)) + " |")


def passes_with_huge_errors(trials, seed=0):
    """For each trial, whether the sample shows an error beyond 3.5 ordinary deviations, and whether the gate passes."""
    rng, outcomes = np.random.default_rng(seed), []
    for _ in range(trials):
        y, models, _ = unlike_errors(_rare_huge, 200, rng)
        gate = fw.compare(y, models, metric="rmse", baseline="b").gate
        outcomes.append((np.abs(models["a"]).max() > 3.5 * _ORDINARY, gate.passed))
    return np.array(outcomes).T


def print_huge_errors(trials, seed):
    shows, passed = passes_with_huge_errors(trials, seed)
    print(
        "| Largest error | Share of samples | False passes among them | Of all samples |\n" + "|---" * 4 + "|"
    )
    for name, among in {"within 3.5": ~shows, "beyond 3.5": shows}.items():
        print(f"| {name} | {among.mean():.1%} | {passed[among].mean():.1%} | {(passed & among).mean():.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=256)
    parser.add_argument("--only", nargs="+", default=[""], help="words of the settings' names or metrics")
    parser.add_argument("--sets", nargs="+", default=["grid", "hard", "beyond"])
    parser.add_argument("--series", action="store_true", help="only compare with published tests of a series")
    parser.add_argument(
        "--huge", action="store_true", help="only split the false passes with rare huge errors"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if options.series or options.huge:
        (print_series if options.series else print_huge_errors)(options.trials, options.seed)
        return
    sets = {"grid": GRID, "hard": HARD, "beyond": BEYOND}
    settings = [s for name in options.sets for s in sets[name]]
    settings = [s for s in settings if any(word in f"{s.name} {s.metric}" for word in options.only)]
    jobs = (delayed(rates_of)(s, options.trials, options.resamples, options.seed) for s in settings)
    print(
        "| Design | Metric | Coverage | False alarms | False passes | Width | Fragile |\n" + "|---" * 7 + "|"
    )
    for setting, rates in zip(settings, Parallel(options.jobs, return_as="generator")(jobs), strict=True):
        shares = [f"{x:.1%}" for x in (rates.coverage, rates.false_alarms, rates.false_passes)]
        cells = [
            setting.name,
            f"`{setting.metric or 'mean'}`",
            *shares,
            f"{rates.width:.2f}",
            f"{rates.fragile:.0%}",
        ]
        print(f"| {' | '.join(cells)} |".replace("nan%", ""), flush=True)
        assert not rates.contradictions, "A p-value and its interval disagree."


if __name__ == "__main__":
    # Workers find a cached function by its module's name, which must not be "__main__".
    from benchmarks import designs

    designs.main()
