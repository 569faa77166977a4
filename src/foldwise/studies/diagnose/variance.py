"""Bias and variance of a learner, from models trained on bootstrap samples."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from foldwise.core.arrays import Array, Column, Indices
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.inputs import as_array, check_aligned, check_count
from foldwise.core.labels import Labels, as_labels
from foldwise.core.notes import Note
from foldwise.core.threads import cores, thread_map
from foldwise.experiment.executors import cores_for
from foldwise.experiment.thread_limits import one_thread
from foldwise.learners.learner import Learner, Setting
from foldwise.learners.resampled import shortcut_for
from foldwise.report import wording
from foldwise.report.views import IntervalChart, IntervalRow, TableView
from foldwise.splits import Bootstrap, HoldOut, Splits, as_splits
from foldwise.splits.repeats import Listed
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table
from foldwise.theory import Decomposition, decompose
from foldwise.theory.decomposition import loss_named

LOSS_NAMES = {"squared": "squared error", "zero_one": "error rate"}
_LATEST_SHARE = 0.25
# A smaller fit is mostly Python, which threads cannot share.
_ROWS_WORTH_A_THREAD = 500


def resampled(task: DiagnosisTask, rounds: int | None, test: Indices | None = None) -> Splits:
    """Bootstrap samples, tested out of bag, on the rows `test`, or, where there is time, on the latest rows."""
    rounds = check_count((50 if task.rows <= 5_000 else 20) if rounds is None else rounds, "rounds", least=2)
    if test is None and task.time_order is None:
        # A stratum of one row or group would never be out of bag.
        stratify = task.groups is None and task.labels and task.labels.counts().min() > 1
        strata = task.labels if stratify else None
        return Bootstrap(rounds).make(task.rows, strata, task.groups, seed=task.seed)
    if test is None:
        train, test = HoldOut(_LATEST_SHARE).make(task.rows, None, task.groups, time=task.time_order)[0]
    else:
        train = np.delete(np.arange(task.rows), test)
    y, groups = (None if c is None else as_labels(c.codes[train], "rows") for c in (task.labels, task.groups))
    samples = Bootstrap(rounds).make(len(train), y if groups is None else None, groups, seed=task.seed)
    layouts = [Listed(task.rows, [train[samples.train(index)]], [test], 1) for index in range(rounds)]
    words = f"{rounds:,} bootstrap samples, tested on {counted(len(test), 'held-out row')}"
    return replace(samples, rows=task.rows, by_repeat=layouts, description=words)


def _read_output(read: Any, model: Any, X: Any, y: Any) -> Any:
    """Class codes or numbers, without the truth, which every round would repeat."""
    rows = read(model, X, y)
    return rows.labels if rows.classes else rows.values


def _outputs(
    task: DiagnosisTask, learner: Learner, settings: Sequence[Setting], splits: Splits
) -> list[list[Array]]:
    """`[setting][round]`, from the fit loop wherever there is no shortcut."""

    def plainly(rounds: Iterable[int]) -> list[list[Array]]:
        read = partial(_read_output, task.reader("labels"))
        return task.fit(learner, read, settings, [splits[index] for index in rounds])

    rounds = range(len(splits))
    y = task.labels.codes if task.labels else task.data.y
    if len(settings) > 1 or splits.kind != "bootstrap":
        return plainly(rounds)
    shortcut = shortcut_for(learner.build(settings[0], task.seed), task.data.X, y)
    if shortcut is None:
        return plainly(rounds)
    outputs: list[Any] = plainly([0])[0]  # This also checks the learner's parameters.
    with one_thread() if cores_for(task.jobs) < cores() else nullcontext():
        work = len(rounds) * task.rows if task.rows >= _ROWS_WORTH_A_THREAD else 0
        outputs += thread_map(lambda index: shortcut(*splits[index]), rounds[1:], work)
    if missing := [index for index in rounds if outputs[index] is None]:
        for index, output in zip(missing, plainly(missing)[0], strict=True):
            outputs[index] = output
    return [outputs]


def decompositions(
    task: DiagnosisTask,
    learner: Learner,
    settings: Sequence[Setting],
    splits: Splits,
    truth: Column | None = None,
    measurements: Any = None,
) -> list[Decomposition]:
    """One for each setting, all on the same training sets."""
    tests = [splits.test(index) for index in range(len(splits))]
    rows = np.concatenate(tests)
    is_used = np.bincount(rows) > 0
    used = is_used.nonzero()[0]
    cells = np.repeat(np.arange(len(tests)), list(map(len, tests))), (np.cumsum(is_used) - 1)[rows]
    tested = np.zeros((len(tests), len(used)), np.bool_)
    tested[cells] = True

    observed = _coded(task.data.y if measurements is None else measurements, "the measurements", task.labels)
    true = None if truth is None else _coded(truth, "the truth", task.labels)[used]
    groups = None if task.groups is None else task.groups.codes[used]
    loss = "zero_one" if task.labels else "squared"
    options: dict[str, Any] = {"truth": true, "tested": tested, "groups": groups, "unbiased": True}
    found = []
    for outputs in _outputs(task, learner, settings, splits):
        matrix = np.zeros(tested.shape, outputs[0].dtype)
        matrix[cells] = np.concatenate(outputs)
        found.append(decompose(observed[used], matrix, loss, confidence=task.confidence, **options))
    return found


def _coded(values: Any, role: str, target: Labels | None) -> Any:
    array = as_array(values, role, (1, 2))
    if target is None:
        return array
    labels = as_labels(array.ravel(), role)
    code_of = {label: code for code, label in enumerate(target.classes)}
    for label in labels.classes:
        if label not in code_of:
            raise InputError(f"The class {quoted(label)} is in {role} but not in the target.")
    return np.array([code_of[label] for label in labels.classes])[labels.codes].reshape(array.shape)


def part_names(found: Decomposition) -> dict[str, str]:
    names = {"unbiased_variance": "variance that hurts", "biased_variance": "variance that helps"}
    names["bias"] = "bias²" if found.kind == "squared" else "bias"
    if found.noise is None:
        names["bias"] += " + noise"
    return {part: names.get(part, part) for part in found.estimates}


def variance_part(task: DiagnosisTask, found: Decomposition) -> Findings:
    names = part_names(found)
    loss = LOSS_NAMES[found.kind]
    caption = (
        f"The {loss} over {task.splits.description}, with {wording.percent(found.confidence)} intervals."
    )
    shares = {names["bias"]: found.bias, "noise": found.noise, "variance": found.variance}
    if found.unbiased_variance is not None and found.biased_variance is not None:
        shares |= {"variance": None, "net variance": found.unbiased_variance - found.biased_variance}
        caption += " Variance helps on rows where the usual prediction is wrong."
    number = partial(wording.number, decimals=wording.decimals_for(found.estimates["loss"]))
    parts = [f"{number(value)} is {name}" for name, value in shares.items() if value is not None]
    sentence = f"Of the {loss} of {number(found.loss)}, {listed(parts, quote=False)}."
    rows = [(names[part], estimate) for part, estimate in found.estimates.items()]
    table = TableView("Bias and variance", ["part", loss], rows, caption)
    bars = [IntervalRow(*row) for row in rows]
    chart = IntervalChart("bias_variance", table.title, bars, caption=caption, x_label=loss)
    if found.note:
        task.notes.append(Note(found.note, "method"))
    fields = found.to_dict() | {"intervals": dict(found.estimates)}
    return task.findings(table.title, [sentence], [table], [chart], **fields)


def _held_out(test: Column, task: DiagnosisTask) -> Indices:
    try:
        train = np.delete(np.arange(task.rows), np.asarray(test))
    except (IndexError, ValueError):
        raise InputError(f"test= takes row positions, or a mask of all {task.rows:,} rows.") from None
    return as_splits([(train, test)], task.rows, None, task.groups, task.time_order).test(0)


@takes_table()
def bias_variance(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    loss: str | None = None,
    rounds: int | None = None,
    test: Column | None = None,
    truth: Column | None = None,
    measurements: Any = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Split a learner's loss into bias and variance, from bootstrap samples scored out of bag.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        loss: "squared" or "zero_one"; by default the one that suits the target.
        rounds: The number of bootstrap samples.
        test: Positions, or a mask, of rows to hold out and score in every round.
        truth: The noise-free target, which separates noise from bias.
        measurements: Repeated measurements of the target, a column each, which separate it too.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: Those of `diagnose`. Given `splits` are the rounds, such as a simulation's independent training sets.

    Returns:
        `loss`, `bias`, `variance` and `noise`, and their `intervals` by name.

    >>> X = np.linspace(0, 6, 120)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 120)
    >>> result = fw.bias_variance(X, y, "linear", rounds=10, jobs=1)
    >>> result.bias > 10 * result.variance
    True
    """
    check_aligned({"the target": y, "the truth": truth, "the measurements": measurements})
    if (loss := loss or options.get("metric")) is not None:
        options["metric"] = "mse" if loss_named(getattr(loss, "name", loss)) == "squared" else "error"
    given = options.get("splits") is not None
    if given and (rounds is not None or test is not None):
        raise InputError("The splits are the rounds, so give splits= without rounds= and test=.")
    if not given and options.get("time") is None:
        options["splits"] = "holdout"  # Only checks the rows; the bootstrap replaces it.
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    if not given:
        task.splits = resampled(task, rounds, None if test is None else _held_out(test, task))
    elif task.splits.repeats < 2:
        raise InputError("These splits predict each row once, so they show no variance. Use 'bootstrap:50'.")
    elif task.splits.folds > 1 or task.splits.kind == "holdout":
        task.notes.append("Training sets that overlap, as folds do, understate the variance.")
    (found,) = decompositions(task, subject, [{}], task.splits, truth, measurements)
    return variance_part(task, found)
