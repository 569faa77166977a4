"""Evaluation logs as a table of scores for each model, with the ids, the score and the direction filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.core.errors import InputError, check_choice, counted, listed, quoted
from foldwise.files.eval_logs import TaskLog, logs_in
from foldwise.files.table import read_table
from foldwise.studies.roles.names import ColumnNames
from foldwise.studies.roles.tables import TableOptions, is_path

Runs = Mapping[str, Sequence[TaskLog]]


@dataclass(frozen=True)
class LoggedScores:
    tables: Mapping[str, pl.DataFrame]
    names: ColumnNames
    better: str | None
    notes: Sequence[str]


def runs_in(sources: Mapping[str, Any]) -> Runs:
    """Each model's logs; nothing unless every source is a log. A folder that stands alone may hold several models."""
    found = {name: logs_in(Path(path)) if is_path(path) else [] for name, path in sources.items()}
    if not all(found.values()):
        return {}
    models = {name: list(dict.fromkeys(log.model for log in logs)) for name, logs in found.items()}
    for name, own in models.items():
        if len(own) > 1 and len(found) == 1:
            return {model: [log for log in found[name] if log.model == model] for model in own}
        if len(own) > 1:
            raise InputError(
                f"{quoted(str(sources[name]))} holds logs of {listed(own)}. Name those of one model."
            )
    # A log's file is called by a date and a hash, so the model's own name reads better.
    unnamed = all(name == Path(path).stem and Path(path).is_file() for name, path in sources.items())
    if unnamed and len({own[0] for own in models.values()}) == len(found):
        return {models[name][0]: logs for name, logs in found.items()}
    return found


def scores_in(runs: Runs, names: ColumnNames, options: TableOptions) -> LoggedScores:
    notes: list[str] = []
    tasks = _wanted_tasks(runs, options)
    latest = {model: _latest(logs, tasks, model, notes) for model, logs in runs.items()}
    every = [log for logs in latest.values() for log in logs]
    score = _score(every, names.value)
    if lacking := dict.fromkeys(log.task for log in every if names.value and _lacks(log, score, every)):
        notes.append(f"Left out, as they have no {score}: {listed(lacking)}.")
    used = {model: [log for log in logs if not _lacks(log, score, every)] for model, logs in latest.items()}
    every = [log for logs in used.values() for log in logs]
    if not names.ids:
        # The same number may stand for another document, if the data set changed between the runs.
        hashed = all("doc_hash" in log.columns for log in every)
        names = replace(names, ids=["task", every[0].item], checked=["doc_hash"] if hashed else [])
    names = replace(names, value=score)
    tables = {model: _rows(logs, model, names, options) for model, logs in used.items()}
    filters = dict.fromkeys(
        name
        for table in tables.values()
        for name in table.get_column("filter", default=pl.Series()).unique(maintain_order=True)
    )
    if len(filters) > 1:
        raise InputError(
            f"The logs score answers under the filters {listed(filters)}. "
            f"Choose one, as in --where filter={next(iter(filters))}."
        )
    under = "".join(f" under the filter {name}" for name in filters if name != "none")
    read_tasks = dict.fromkeys(log.task for log in every)
    notes.append(f"Read {score}{under} from {counted(len(read_tasks), 'task')}: {listed(read_tasks, 4)}.")
    epochs = {table["epoch"].n_unique() if "epoch" in table else 1 for table in tables.values()}
    if len(epochs) > 1:  # Tries that only some models had cannot be paired.
        tables = {model: _mean_of_epochs(table, names) for model, table in tables.items()}
        notes.append("An item's score is the mean of its epochs.")
    elif epochs != {1} and "epoch" not in names.shared:
        names = replace(names, of_rows={**names.of_rows, "samples": "epoch"})
        notes.append("Epochs are read as tries of an item.")
    directions = {log.directions.get(score) for log in every} - {None}
    return LoggedScores(tables, names, directions.pop() if len(directions) == 1 else None, notes)


def _wanted_tasks(runs: Runs, options: TableOptions) -> list[str]:
    tasks = read_table({"task": sorted({log.task for logs in runs.values() for log in logs})})
    return (
        tasks.where({"task": options.where["task"]} if "task" in options.where else {}).text("task").to_list()
    )


def _latest(logs: Sequence[TaskLog], tasks: Sequence[str], model: str, notes: list[str]) -> list[TaskLog]:
    wanted = sorted((log for log in logs if log.task in tasks), key=lambda log: (log.task, log.date))
    latest = {log.task: log for log in wanted}
    if len(latest) < len(wanted):
        notes.append(f"{model} was run again on some tasks; the latest run of each is used.")
    return list(latest.values())


def _score(logs: Sequence[TaskLog], value: str | None) -> str:
    scores = dict.fromkeys(name for log in logs for name in log.directions)
    if not scores:
        raise InputError("The logs hold no scores. Score the runs, and log their samples.")
    if value is not None:
        check_choice("score", value, scores)
    elif len(scores) > 1:
        raise InputError(f"The logs hold the scores {listed(scores, 20)}. Name one with --value.")
    return value or next(iter(scores))


def _lacks(log: TaskLog, score: str, logs: Sequence[TaskLog]) -> bool:
    """Whether its task has no such score for any model."""
    return not any(score in other.directions for other in logs if other.task == log.task)


def _rows(logs: Sequence[TaskLog], model: str, names: ColumnNames, options: TableOptions) -> pl.DataFrame:
    score, frames = str(names.value), []
    where = {name: value for name, value in options.where.items() if name != "task"}
    for log in logs:
        if score not in log.directions:
            raise InputError(
                f"The log of {quoted(model)} on {quoted(log.task)} has no score {quoted(score)}."
            )
        columns = dict.fromkeys(name for name in (*names.ids, *names.shared, *log.columns) if name != "task")
        whole = log.read(score, [*columns, *where])
        table = whole.where(where, empty_ok=True)
        scores = table.numbers(score, missing_ok=options.drops_missing)
        frame = pl.DataFrame({name: table.text(name) for name in columns} | {score: scores})
        frames.append(frame.with_columns(task=pl.lit(log.task)))
    if not any(map(len, frames)):
        if frames:
            whole.where(where)  # Refuses, and says what the column holds.
        raise InputError(f"There is no log of {quoted(model)} with {quoted(score)} on these tasks.")
    return pl.concat(frames, how="diagonal_relaxed")


def _mean_of_epochs(table: pl.DataFrame, names: ColumnNames) -> pl.DataFrame:
    item = list(dict.fromkeys(["task", *names.ids, *names.shared]))
    return table.group_by(item, maintain_order=True).agg(pl.mean(str(names.value)))
