"""How much worse the winner scores on held-out rows when one column is shuffled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np

from foldwise.core.arrays import Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate
from foldwise.core.predictions import Predictions, joined
from foldwise.core.progress import progress
from foldwise.core.seeds import generator
from foldwise.experiment.data import take
from foldwise.experiment.executors import run_locally
from foldwise.experiment.failure import Failure
from foldwise.experiment.nested import Experiment
from foldwise.experiment.scoring import with_decisions
from foldwise.inference.fixed_models import on_rows
from foldwise.inference.options import InferenceOptions
from foldwise.inference.units import units_of
from foldwise.learners import columns as read
from foldwise.learners.preprocessing import takes_raw_table
from foldwise.report.views import IntervalChart, IntervalRow, TableView
from foldwise.studies.task import Task

# The time goes to refitting on each fold that is used, and to predicting each held-out row once per column.
_SHARE_OF_ROWS = 0.4
_PREDICTIONS = 40_000
_FEWEST_ROWS = 400
_CELLS_AT_ONCE = 2_000_000
_COLUMNS_PRINTED = 10
_COLUMNS_DRAWN = 30
_CAPTION = (
    "How much worse held-out rows score with the column shuffled. Columns that say the same share the credit."
)


def _shuffled(X: Any, rows: Indices, donors: Indices, columns: Sequence[int]) -> Any:
    """The rows once for each column, in which copy that column has the donors' values."""
    copies = np.tile(rows, len(columns))
    turn = np.repeat(columns, len(rows))
    sources = {column: np.where(turn == column, np.tile(donors, len(columns)), copies) for column in columns}
    if isinstance(X, np.ndarray):
        array = X[copies]
        for column, source in sources.items():
            array[:, column] = X[source, column]
        return array
    frame = nw.from_native(X, eager_only=True)
    changed = [frame.get_column(frame.columns[column])[source] for column, source in sources.items()]
    return frame[copies].with_columns(changed).to_native()


@dataclass(frozen=True)
class _Shuffles:
    """A job refits the winner on one split, as it was chosen there, and predicts some of the test rows."""

    experiment: Experiment
    winner: str
    choices: Mapping[int, Mapping[str, Any]]
    tests: Mapping[int, Indices]
    columns: Sequence[int]

    def __call__(self, split: int) -> list[Predictions]:
        """The rows as they are, then with each column shuffled."""
        experiment, data = self.experiment, self.experiment.data
        rows, choices = self.tests[split], self.choices[split]
        estimator, _ = experiment.fitted(self.winner, split, choices)
        threshold = choices[self.winner].threshold if self.winner in choices else None
        reader = experiment.read
        if experiment.tuning.costs is None:
            reader = replace(reader, wanted=[experiment.tuning.metric.needs])

        def predicted(table: Any, copies: int) -> list[Predictions]:
            repeated = np.tile(rows, copies)
            said = with_decisions(
                reader(estimator, table, data.y[repeated]), threshold, experiment.tuning.costs
            )
            said.weights = take(data.weights, repeated)
            return said.parts((start, start + len(rows)) for start in range(0, len(said), len(rows)))

        found = predicted(take(data.X, rows), 1)
        donors = generator(experiment.seed, "importance", split).permutation(len(data.y))[: len(rows)]
        at_once = max(_CELLS_AT_ONCE // (len(rows) * data.X.shape[1]), 1)
        for start in range(0, len(self.columns), at_once):
            columns = self.columns[start : start + at_once]
            found += predicted(_shuffled(data.X, rows, donors, columns), len(columns))
        return found


def _held_out(task: Task, wanted: int) -> Iterator[tuple[int, Indices]]:
    """Splits of the first repeat and their test rows, until there are enough. In time, the latest come first."""
    for split in reversed(range(task.splits.folds)):
        rows = generator(task.seed, "held out", split).permutation(task.splits.test(split))[:wanted]
        yield split, rows
        wanted -= len(rows)
        if wanted < len(rows) / 10:  # Not worth another fit.
            return


def importance_of(
    winner: str, task: Task, experiment: Experiment, outcomes: Mapping[str, Any]
) -> dict[str, Estimate]:
    """For each column that the winner uses, the loss in the deciding metric; the largest comes first."""
    if not (read.has_names(task.data.X) or (isinstance(task.data.X, np.ndarray) and task.data.X.ndim == 2)):
        raise InputError("It takes a data frame or a dense matrix.")
    members = experiment.blends.get(winner, [winner])
    unused = (
        task.problem.schema.left_out if takes_raw_table(experiment.learners[members[0]].estimators[0]) else ()
    )
    names = {place: name for place, name in enumerate(read.columns_of(task.data.X)) if name not in unused}
    affordable = min(_PREDICTIONS // len(names), int(_SHARE_OF_ROWS * task.rows))
    tests = dict(_held_out(task, max(affordable, _FEWEST_ROWS)))
    choices = {split: {member: outcomes[member].choice(split) for member in members} for split in tests}
    found = {}
    with progress("Importance", len(tests)) as advance:

        def keep(split: int, outcome: list[Predictions] | Failure) -> None:
            if isinstance(outcome, Failure):
                raise InputError(f"{winner} failed on a shuffled column. {outcome.error}")
            found[split] = outcome
            advance(1)

        work = _Shuffles(experiment, winner, choices, tests, list(names))
        run_locally(work, [[split] for split in tests], keep, task.jobs)
    intact, *shuffled = map(joined, zip(*(found[split] for split in tests), strict=True))
    units = units_of(task.rows, task.data.groups).subset(np.concatenate(list(tests.values())))
    metric = task.metrics[0]
    options = InferenceOptions(seed=task.seed, confidence=task.confidence)
    losses = {}
    for name, rows in zip(names.values(), shuffled, strict=True):
        pair = on_rows({"intact": intact, "shuffled": rows}, [metric], units, options).pairs[0]
        losses[name] = pair.seen_from("intact" if metric.better == "higher" else "shuffled")
    return dict(sorted(losses.items(), key=lambda item: -np.nan_to_num(item[1].value, nan=-np.inf)))


def importance_table(losses: Mapping[str, Estimate], winner: str, metric: str) -> TableView:
    some = (
        f" The first {_COLUMNS_PRINTED} of {len(losses):,} columns." if len(losses) > _COLUMNS_PRINTED else ""
    )
    return TableView(
        f"Importance for {winner}",
        ["column", f"loss in {metric}"],
        list(losses.items())[:_COLUMNS_PRINTED],
        caption=_CAPTION + some,
    )


def importance_chart(losses: Mapping[str, Estimate], winner: str, metric: str) -> IntervalChart:
    return IntervalChart(
        "importance",
        f"The columns that matter most to {winner}",
        [IntervalRow(name, loss, winner) for name, loss in losses.items()][:_COLUMNS_DRAWN],
        {"no effect": 0.0},
        caption=_CAPTION,
        x_label=f"loss in {metric}",
    )
