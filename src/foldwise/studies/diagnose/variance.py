"""Bias and variance of a learner, from models trained on bootstrap samples."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Indices
from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.inputs import as_array, check_count
from foldwise.core.labels import Labels, as_labels
from foldwise.core.threads import cores, thread_map
from foldwise.experiment.executors import cores_for
from foldwise.experiment.thread_limits import one_thread
from foldwise.learners.learner import Learner, Setting
from foldwise.learners.resampled import shortcut_for
from foldwise.report import wording
from foldwise.report.views import IntervalChart, IntervalRow, TableView
from foldwise.splits import Bootstrap, HoldOut, Splits
from foldwise.splits.repeats import Listed
from foldwise.studies.diagnose.task import DiagnosisTask
from foldwise.studies.findings import Findings
from foldwise.theory import Decomposition, decompose

_LATEST_SHARE = 0.25
# A smaller fit is mostly Python, which threads cannot share.
_ROWS_WORTH_A_THREAD = 500


def resampled(task: DiagnosisTask, rounds: int | None, test: Indices | None = None) -> Splits:
    """Bootstrap samples, tested out of bag, on the rows `test`, or, where there is time, on the latest rows."""
    rounds = check_count((50 if task.rows <= 5_000 else 20) if rounds is None else rounds, "rounds", least=2)
    if test is None and task.time_order is None:
        # A stratum of one row or group would never be out of bag.
        strata = (
            task.labels if task.groups is None and task.labels and task.labels.counts().min() > 1 else None
        )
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


@dataclass(frozen=True)
class _ReadOutput:
    """Class codes or numbers, without the truth, which every round would repeat."""

    read: Any

    def __call__(self, model: Any, X: Any, y: Any) -> Any:
        rows = self.read(model, X, y)
        return rows.labels if rows.classes else rows.values


def _outputs(
    task: DiagnosisTask, learner: Learner, settings: Sequence[Setting], splits: Splits
) -> list[list[Array]]:
    """`[setting][round]`, from the fit loop wherever there is no shortcut."""

    def plainly(rounds: Iterable[int]) -> list[list[Array]]:
        return task.fit(
            learner, _ReadOutput(task.reader("labels")), settings, map(splits.__getitem__, rounds)
        )

    rounds, y = range(len(splits)), task.labels.codes if task.labels else task.data.y
    if len(settings) > 1 or splits.kind != "bootstrap":
        return plainly(rounds)
    shortcut = shortcut_for(learner.build(settings[0], task.seed), task.data.X, y)
    if shortcut is None:
        return plainly(rounds)
    outputs: list[Any] = plainly([0])[0]  # This also checks the learner's parameters.
    with one_thread() if cores_for(task.jobs) < cores() else nullcontext():
        work = len(rounds) * task.rows * (task.rows >= _ROWS_WORTH_A_THREAD)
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
    found = []
    for outputs in _outputs(task, learner, settings, splits):
        matrix = np.zeros(tested.shape, outputs[0].dtype)
        matrix[cells] = np.concatenate(outputs)
        loss = "zero_one" if task.labels else "squared"
        found.append(
            decompose(
                observed[used], matrix, loss, truth=true, tested=tested, groups=groups, unbiased=True,
                confidence=task.confidence,
            )
        )  # fmt: skip
    return found


def _coded(values: Any, role: str, target: Labels | None) -> Any:
    array = as_array(values, role, (1, 2))
    if target is None:
        return array
    labels, code_of = (
        as_labels(array.ravel(), role),
        {label: code for code, label in enumerate(target.classes)},
    )
    for label in labels.classes:
        if label not in code_of:
            raise InputError(f"The class {quoted(label)} is in {role} but not in the target.")
    return np.array([code_of[label] for label in labels.classes])[labels.codes].reshape(array.shape)


def part_names(found: Decomposition) -> dict[str, str]:
    bias = ("bias²" if found.kind == "squared" else "bias") + " + noise" * (found.noise is None)
    names = {
        "bias": bias,
        "unbiased_variance": "variance that hurts",
        "biased_variance": "variance that helps",
    }
    return {part: names.get(part, part) for part in found.estimates}


def variance_part(task: DiagnosisTask, found: Decomposition, design: str) -> Findings:
    names, parts = part_names(found), {part: estimate.value for part, estimate in found.estimates.items()}
    net = (
        parts["variance"]
        if found.kind == "squared"
        else parts["unbiased_variance"] - parts["biased_variance"]
    )
    loss, digits = (
        "squared error" if found.kind == "squared" else "error rate",
        wording.decimals_for(found.estimates["loss"]),
    )
    shares = [f"{wording.number(parts['bias'], digits)} is {names['bias']}"]
    shares += [] if found.noise is None else [f"{wording.number(found.noise, digits)} is noise"]
    sentence = (
        f"Of the {loss} of {wording.number(parts['loss'], digits)} over bootstrap rounds, {', '.join(shares)} and "
        f"{wording.number(net, digits)} is {'' if found.kind == 'squared' else 'net '}variance."
    )
    helps = "" if found.kind == "squared" else " Variance helps on rows where the usual prediction is wrong."
    caption = f"The {loss} over {design}, with {wording.percent(found.confidence)} intervals.{helps}"
    rows = [IntervalRow(names[part], estimate) for part, estimate in found.estimates.items()]
    table = TableView(
        "Bias and variance", ["part", loss], [[row.label, row.estimate] for row in rows], caption
    )
    chart = IntervalChart("bias_variance", "Bias and variance", rows, caption=caption, x_label=loss)
    task.notes += filter(None, [found.note])
    return task.findings(
        "Bias and variance",
        [sentence],
        [table],
        [chart],
        **found.to_dict() | {"intervals": dict(found.estimates)},
    )
