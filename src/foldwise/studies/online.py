"""Online learners, tested on each row of a stream before they train on it, beside batch training."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from foldwise.core.arrays import Array, Column, Indices
from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.inputs import check_count
from foldwise.core.predictions import Predictions, joined
from foldwise.experiment.data import take
from foldwise.experiment.outputs import ReadPredictions
from foldwise.inference.designs import Blocks
from foldwise.inference.fixed_models import on_rows
from foldwise.inference.options import InferenceOptions
from foldwise.inference.units import Units
from foldwise.learners.incremental import Incremental, SteadyRegressor
from foldwise.metrics import Metric
from foldwise.report.views import LineChart, Series
from foldwise.stats.blocks import FEWEST_BLOCKS, consecutive_blocks
from foldwise.studies.curves import axis_label
from foldwise.studies.findings import Findings, positive_class
from foldwise.studies.roles.training import TableArguments, takes_table
from foldwise.studies.task import Task, by_name, check_outputs
from foldwise.studies.untuned import USUAL_METRICS, pipeline_learner, steps_and_model

_DEFAULTS = {"classification": ("sgd", "naive_bayes"), "regression": ("sgd",)}
_UPDATES = 1_000
_WINDOWS = 20


def _test_then_train(
    read: ReadPredictions, edges: Indices, started: Incremental, X: Any, y: Array
) -> Predictions:
    parts = []
    # A class that has not come yet has a prior of 0, whose logarithm is rightly −∞.
    with config_context(skip_parameter_validation=True), np.errstate(divide="ignore"):
        for start, stop in pairwise(edges.tolist()):
            rows = take(X, np.arange(start, stop))
            truth = y[start:stop]
            parts.append(read(started.model_, rows, truth))
            started.learn(rows, truth)
    return joined(parts)


def _edges(times: Array, start: int, size: int) -> Indices:
    """Cuts about every `size` rows from `start`, but never between rows of one moment: none may teach another."""
    cuts = times.searchsorted(times[np.arange(start, len(times), size) - 1], side="right")
    return np.unique(np.append(cuts, len(times)))


def _online_steps_and_model(spec: Any, task: Task) -> tuple[list[Any], Any]:
    """Of a pipeline, only the last step goes on learning."""
    steps, model = ([], spec) if hasattr(spec, "partial_fit") else steps_and_model(task, spec)
    if spec == "neural_net" and hasattr(model, "solver"):
        model.set_params(solver="adam")  # The one for small tables cannot learn in parts.
    if spec == "sgd" and not task.target.classes:
        model = SteadyRegressor(**model.get_params())
    if isinstance(model, Pipeline):
        *before, last = (step for _, step in model.steps)
        return [(f"step{place}", step) for place, step in enumerate(before)], last
    return steps, model


def _chart(models: Mapping[str, Predictions], metric: Metric, first: int) -> LineChart:
    rows = len(next(iter(models.values())))
    edges = np.linspace(0, rows, min(_WINDOWS, rows // 10) + 1).astype(int)
    series = []
    for name, own in models.items():
        scores = np.array([metric.score(window) for window in own.parts(pairwise(edges.tolist()))])
        series.append(Series(name, first + edges[1:], scores, style="line+points"))
    title = f"{metric.name} along the stream"
    caption = f"Each point scores the {edges[1]:,} or so rows that end there."
    return LineChart(
        "stream", title, series, caption=caption, x_label="rows seen", y_label=axis_label(metric)
    )


@takes_table()
def online(
    X: Any = None,
    y: Column = None,
    learners: Any = None,
    *,
    time: Column | None = None,
    metric: Any = None,
    positive: object = None,
    task: str | None = None,
    warm_up: int | None = None,
    chunk: int | None = None,
    refits: int = 10,
    block: int | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
    data: Any = None,  # noqa: ARG001
    **_table: Unpack[TableArguments],
) -> Findings:
    """Compare learners on a stream: each row is predicted before it is learnt from.

    Args:
        X, y: The features and the target.
        learners: Names or estimators with `partial_fit`; by default sgd, and for classes naive_bayes too.
        time: The order of the stream, if it is not that of the rows.
        metric, positive, task: As for `select`. The default metric is accuracy, or rmse.
        warm_up: The first rows, which are trained on but not scored.
        chunk: The rows between updates.
        refits: How often each learner's batch twin is fitted afresh on all the past; 0 for no twin.
        block: The rows in a block of the bootstrap; by default it follows the errors' dependence.
        resamples, confidence: The bootstrap's replicates, and the level of the intervals.
        jobs, seed: The cores to use, and the seed of every random choice.
        data: A path or a data frame, whose columns the other arguments then name.

    Returns:
        `best`, `tied`, `models` and `pairs`; the scored `rows`; and the `warm_up`, `chunk` and `blocks` that were used.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> result = fw.online(X, X[:, 0] > 0, "naive_bayes", chunk=20, refits=2, jobs=1)
    >>> list(result.models), result.rows
    (['naive_bayes', 'naive_bayes (batch)'], 180)
    """
    options = InferenceOptions(resamples=resamples, seed=seed, confidence=confidence)
    target: dict[str, Any] = {"metric": metric, "task": task, "positive": positive}
    study = Task.of(X, y, usual_metrics=USUAL_METRICS, time=time, jobs=jobs, seed=seed, **target)
    rows = study.rows
    read = study.reader("labels", *(each.needs for each in study.metrics))
    classes = read.labels if read.classes else None
    ranks = np.arange(rows) if study.time is None else study.time
    order = np.argsort(ranks, kind="stable")
    warm_up = check_count(min(max(rows // 10, 10), 1_000) if warm_up is None else warm_up, "warm_up")
    chunk = check_count(math.ceil(rows / _UPDATES) if chunk is None else chunk, "chunk")
    edges = _edges(ranks[order], warm_up, chunk)
    first = int(edges[0])
    if rows - first < _WINDOWS:
        raise InputError(f"A stream needs {_WINDOWS} rows after the warm-up; it has {rows - first:,}.")
    if classes is not None and len(np.unique(study.target.y[order[:first]])) < 2:
        raise InputError(
            f"The first {counted(first, 'row')} hold only one class. If the rows are sorted by the target, they are "
            "no stream: give their order with time= (--time). Otherwise lengthen warm_up."
        )
    check_count(refits, "refits", least=0)
    stages = _edges(ranks[order], first, math.ceil((rows - first) / max(refits, 1)))

    stream = [(order[:first], order[first:])]
    models: dict[str, Predictions] = {}
    for name, spec in by_name(_DEFAULTS[study.target.task] if learners is None else learners).items():
        steps, model = _online_steps_and_model(spec, study)
        if not hasattr(model, "partial_fit"):
            raise InputError(
                f"{quoted(name)} has no partial_fit, so it cannot learn online. Try sgd, perceptron or naive_bayes."
            )
        in_turn = partial(_test_then_train, read, edges - first)
        learner = pipeline_learner(steps, Incremental(model, classes))
        ((models[name],),) = study.fit(learner, in_turn, pairs=stream, name=quoted(name))
        check_outputs(quoted(name), models[name], study.metrics)
        if refits and hasattr(model, "fit") and hasattr(model, "get_params"):
            past = [(order[:start], order[start:stop]) for start, stop in pairwise(stages)]
            (parts,) = study.fit(pipeline_learner(steps, model), read, pairs=past, name=quoted(name))
            models[f"{name} (batch)"] = joined(parts)

    moments = ranks[order[first:]].astype(np.int32)
    if block is None:
        units = Blocks.over(list(models.values()), Units(len(moments)), {"time": moments})
    else:
        count = max(len(moments) // check_count(block, "block"), FEWEST_BLOCKS)
        units = Blocks.of(consecutive_blocks(moments, count))
    scored = f"{len(moments):,} rows{units.described()}, after a warm-up of {first:,}"
    return Findings(
        "Online learning",
        standings=on_rows(models, study.metrics, units, options, baselines=True),
        design={
            "Stream": f"{rows:,} rows, learnt {chunk:,} at a time; preprocessing is fixed at the warm-up",
            "Batch twins": f"fitted afresh {counted(len(stages) - 1, 'time')}" if refits else "none",
            "Seed": str(seed),
        },
        fields={"rows": len(moments), "warm_up": first, "chunk": chunk, "blocks": units.count, "seed": seed},
        scope=[scored, *positive_class(study)],
        own_notes=[*study.notes_on_metrics(), *units.notes()],
        own_charts=[_chart(models, study.metrics[0], first)],
    )
