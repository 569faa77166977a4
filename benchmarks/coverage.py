"""python -m benchmarks.coverage: how often compare's default intervals cover, and its tests raise false alarms.

The models on each simulated test set are exchangeable, so every difference found is a false alarm.
The true values come from four million rows. The textbook width is that of estimate ± 1.96 standard errors,
with the standard error taken from the spread over the trials.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from string import ascii_lowercase

import numpy as np
from joblib import Parallel, delayed
from scipy import special

from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.inference.fixed_models import on_rows
from foldwise.inference.options import InferenceOptions
from foldwise.inference.units import units_of
from foldwise.metrics import Costs, find_metric
from foldwise.metrics.cost import with_costs
from foldwise.metrics.multilabel import LABEL_SETS

GROUP_SIZE = 5
BY_TASK = {
    "binary": "accuracy precision recall specificity npv f1 fbeta:2 mcc kappa balanced_accuracy macro_f1 cost_error "
    "cost_accuracy roc_auc partial_auc average_precision pr_auc_trapezoid break_even cost_curve_area log_loss brier "
    "fpr fnr positive_likelihood_ratio negative_likelihood_ratio jaccard net_benefit:0.1",
    "4 classes": "accuracy macro_precision macro_f1 f1_of_macro weighted_f1 mcc top_k_accuracy roc_auc roc_auc_ovr "
    "log_loss brier macro_jaccard linear_kappa quadratic_kappa",
    "regression": "mse rmse mae mape median_absolute_error r2 explained_variance pinball:0.9",
    "counts": "rmsle poisson_deviance",
    "label sets": "micro_f1 macro_f1 samples_f1 hamming_loss subset_accuracy",
    "latency": "quantile:0.5 quantile:0.95",
}


@dataclass(frozen=True)
class Cell:
    """`share` is that of the rarest class; `skill` is the distance between the classes' mean scores."""

    task: str
    rows: int
    share: float
    grouped: bool
    skill: float

    def __str__(self):
        rare = "" if not self.share else f", {self.share:.0%}"
        return f"{self.rows:,} rows{rare}{', grouped' if self.grouped else ''}"


def simulate(cell, rng, models=2):
    """Rows of a group share a third of the variance of what decides the truth, and of each model's noise."""
    groups = (np.arange(cell.rows) // GROUP_SIZE).astype(np.int32)

    def noise(*shape):
        own = rng.standard_normal((cell.rows, *shape))
        common = rng.standard_normal((groups[-1] + 1, *shape))[groups] if cell.grouped else 0
        return (np.sqrt(2) * own + common) / np.sqrt(3) if cell.grouped else own

    def errors(*shape):
        common = noise(*shape)
        return [(common + noise(*shape)) / np.sqrt(2) for _ in range(models)]

    latent = noise()
    if cell.task == "regression":
        truth = frozen(10 + cell.skill * latent)
        made = [Predictions(truth, values=frozen(truth + error)) for error in errors()]
    elif cell.task == "counts":
        truth = frozen(rng.poisson(np.exp(1 + latent / 2)).astype(float))
        made = [Predictions(truth, values=frozen(np.exp(1 + latent / 2 + error / 4))) for error in errors()]
    elif cell.task == "latency":
        made = [Predictions.of_items(frozen(np.exp(latent + error))) for error in errors()]
    elif cell.task == "label sets":
        truth = frozen(
            (latent[:, None] + noise(4)) / np.sqrt(2) > special.ndtri([0.5, 0.7, 0.8, 1 - cell.share])
        )
        said = [frozen(cell.skill * 2 * (truth - 0.5) + error > 0) for error in errors(4)]
        made = [Predictions(truth, values=each, label_names=(0, 1, 2, 3)) for each in said]
    elif cell.task == "binary":
        truth = frozen((latent > special.ndtri(1 - cell.share)).astype(np.int32))
        made = []
        for error in errors():
            odds = cell.skill * (cell.skill * (truth - 0.5) + error) + special.logit(cell.share)
            chance = frozen(special.expit(odds))
            flagged = frozen((chance >= min(0.5, 2 * cell.share)).astype(np.int32))
            made.append(Predictions(truth, (0, 1), 1, flagged, chance, chance))
    else:
        shares = np.array([cell.share, *[(1 - cell.share) / 3] * 3])
        truth = frozen(np.searchsorted(np.cumsum(shares)[:-1], special.ndtr(latent)).astype(np.int32))
        made = []
        for error in errors(4):
            evidence = cell.skill * (cell.skill * np.eye(4)[truth] + error)
            chances = frozen(special.softmax(evidence + np.log(shares), axis=1))
            made.append(
                Predictions(
                    truth, (0, 1, 2, 3), None, frozen(chances.argmax(1).astype(np.int32)), chances, chances
                )
            )
    return made, groups if cell.grouped else None


def metric_for(task, name):
    metric = find_metric(name)
    return metric.form_for(LABEL_SETS) if task == "label sets" else with_costs(metric, Costs.of("fn=5,fp=1"))


@cache
def true_values(population):
    (rows,), _ = simulate(population, np.random.default_rng(1), models=1)
    return {name: metric_for(population.task, name).score(rows) for name in BY_TASK[population.task].split()}


def run_cell(cell, names, trials, resamples, seed, count):
    """For each metric, an array of trials by (value, low, high, least adjusted p, rows of the rarest class)."""
    rng = np.random.default_rng([seed, cell.rows, round(100 * cell.share), cell.grouped])
    metrics = {name: metric_for(cell.task, name) for name in names}
    found = {name: [] for name in names}
    for trial in range(trials):
        made, groups = simulate(cell, rng, count)
        a, models = made[0], dict(zip(ascii_lowercase, made, strict=False))
        rarest = np.bincount(a.truth, minlength=len(a.classes)).min() if a.classes else cell.rows
        for name, metric in metrics.items():
            standings = on_rows(
                models, [metric], units_of(len(a), groups), InferenceOptions(resamples=resamples, seed=trial)
            )
            estimate = standings.models["a"][metric.name]
            least = np.fmin.reduce([pair.p_adjusted for pair in standings.pairs])
            found[name].append((estimate.value, estimate.low, estimate.high, least, rarest))
    truths = true_values(replace(cell, rows=4_000_000, grouped=False))
    return {name: (truths[name], np.array(rows)) for name, rows in found.items()}


def summary(truth, trials):
    """Coverage, width over the textbook's, and false alarms. A withheld interval misses unless a class is rare."""
    value, low, high, p, rarest = trials.T
    counted = ~np.isnan(value) & ~(np.isnan(low) & (rarest < 10))
    covered = (low <= truth) & (truth <= high)
    width = np.nanmean(high - low) / (3.92 * np.nanstd(value)) if counted.any() else np.nan
    return covered[counted].mean() if counted.sum() >= 100 else np.nan, width, np.mean(p < 0.05)


def report(results, every_cell):
    print(
        "| Task | Metric | Least coverage | Where | Widest from 500 rows | Most false alarms |\n|---|---|---|---|---|---|"
    )
    for task, names in BY_TASK.items():
        for name in names.split():
            cells = {
                cell: summary(*by[name]) for cell, by in results.items() if cell.task == task and name in by
            }
            if not cells:
                continue
            worst = min(cells, key=lambda cell: np.nan_to_num(cells[cell][0], nan=1))
            widest = max((row[1] for cell, row in cells.items() if cell.rows >= 500), default=np.nan)
            alarms = max(row[2] for row in cells.values())
            print(f"| {task} | `{name}` | {cells[worst][0]:.1%} | {worst} | {widest:.2f} | {alarms:.1%} |")
            for cell, row in cells.items() if every_cell else ():
                print(f"| | | {row[0]:.1%} | {cell} | {row[1]:.2f} | {row[2]:.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=512)
    parser.add_argument("--models", type=int, default=2)
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 200, 500, 5000])
    parser.add_argument("--skill", type=float, default=1.5, help="1.5 gives an AUC of 0.86")
    parser.add_argument("--metrics", nargs="+")
    parser.add_argument("--tasks", nargs="+", default=list(BY_TASK))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--every-cell", action="store_true")
    options = parser.parse_args()
    shares = {"binary": (0.5, 0.05), "4 classes": (0.25, 0.05), "label sets": (0.2, 0.05)}
    work = {}
    for task, rows, grouped in product(options.tasks, options.rows, (False, True)):
        if names := [name for name in BY_TASK[task].split() if name in (options.metrics or [name])]:
            work |= {
                Cell(task, rows, share, grouped, options.skill): names for share in shares.get(task, [0.0])
            }
    jobs = (
        delayed(run_cell)(*job, options.trials, options.resamples, options.seed, options.models)
        for job in work.items()
    )
    report(dict(zip(work, Parallel(options.jobs)(jobs), strict=True)), options.every_cell)


if __name__ == "__main__":
    # Workers find a cached function by its module's name, which must not be "__main__".
    from benchmarks import coverage

    coverage.main()
