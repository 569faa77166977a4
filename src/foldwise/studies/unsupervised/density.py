"""Which density estimate, and how smooth."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.core.limits import check_limit
from foldwise.learners.unsupervised import DENSITIES
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import TableArguments, takes_table
from foldwise.studies.unsupervised.points import points_of
from foldwise.studies.unsupervised.sizes import (
    SizeMetric,
    SizeSearch,
    Tried,
    estimators_of,
    size_parameter,
    sizes_of,
    sizing,
)

LOG_LIKELIHOOD = SizeMetric("log_likelihood", lacking="a held-out row has no density", levels_off=True)
_KERNEL_ROWS = 100_000


def has_density(estimator: Any) -> bool:
    """A pipeline's density is that of its transformed rows, which cannot be compared with any other."""
    return hasattr(estimator, "score_samples") and not isinstance(estimator, Pipeline)


def _log_likelihood(model: Any, X: Any, _y: None) -> float:
    return float(model.score_samples(X).mean())


def _bandwidths(search: SizeSearch) -> list[float]:
    """From an eighth of Scott's rule, which suits one Gaussian and is too wide for most else, to twice it."""
    rows, columns = search.points.matrix.shape
    spread = 1.0 if search.scaled else float(np.sqrt(search.points.matrix.var(0).mean()))
    return [float(f"{spread * rows ** (-1 / (columns + 4)) * 2 ** (step / 2):.2g}") for step in range(-8, 3)]


@takes_table()
def density(
    X: Any = None,
    learners: Any = tuple(DENSITIES),
    *,
    bandwidths: Any = None,
    components: Any = None,
    scale: bool = True,
    splits: Any = None,
    groups: Column | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
    data: Any = None,  # noqa: ARG001
    **_table: Unpack[TableArguments],
) -> Findings:
    """Choose a bandwidth, or a number of components, by the mean log density of held-out rows.

    The density is in the columns' own units. With `scale`, a bandwidth is in each column's standard deviations.
    """
    points, estimators = points_of(X), estimators_of(learners, DENSITIES)
    if points.sparse:
        raise InputError("A density needs a dense table. Reduce sparse features to a few columns first.")
    search = SizeSearch.of(
        X, points, scale, groups, splits=splits, confidence=confidence, jobs=jobs, seed=seed
    )
    plans = {}
    for name, estimator in estimators.items():
        if not has_density(estimator):
            raise InputError(
                f"{quoted(name)} gives no density of the rows: it is a pipeline, or lacks score_samples."
            )
        if size_parameter(name, estimator) == "bandwidth":
            check_limit(
                len(points.kept), _KERNEL_ROWS, f"rows for {name}", "Its time grows with their square."
            )
            plans[name] = Tried("bandwidth", sizes_of(bandwidths, _bandwidths(search), "bandwidths")[::-1])
        else:
            most = int(search.splits.sizes[0].min())
            plans[name] = Tried("component", sizes_of(components, range(1, 9), "components", most))
    stretch = search.log_stretch()

    def scores(name: str, estimator: Any, sizes: Any) -> Any:
        return np.array(search.fit(name, estimator, sizes, _log_likelihood)) - stretch

    tried = {
        name: replace(plan, scores={LOG_LIKELIHOOD.name: scores(name, estimators[name], plan.sizes)})
        for name, plan in plans.items()
    }
    baselines = {"one Gaussian": scores("one Gaussian", GaussianMixture(), [1])[0]}
    result = sizing("Density", search, tried, [LOG_LIKELIHOOD], baselines)
    notes = list(result.own_notes)
    if search.scaled and any(own.noun == "bandwidth" for own in tried.values()):
        notes.append("A bandwidth is in standard deviations of each column.")
    if 2 * len(np.unique(points.matrix, axis=0)) < len(points.kept):
        notes.append(
            "Most rows repeat another's values. Rounding like that rewards spikes that are not really there."
        )
    return replace(result, own_notes=notes)
