"""`select` on a table in a file, and on the data sets of an experiment written in TOML."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import polars as pl

from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.files.source import Location
from foldwise.files.table import Table, read_table
from foldwise.learners.catalogue import imported, retuned
from foldwise.splits import parse_scheme
from foldwise.studies.result import Result
from foldwise.studies.select import Selection, select
from foldwise.studies.select.across import across_data_sets
from foldwise.studies.select.design import default_splits

_TEXT, _NAMES, _NUMBER = (str,), (str, list), (int, float)
_SETTINGS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("target", "group", "time", "task", "test", "encoding", "scheduler", "out"), _TEXT),
    **dict.fromkeys(("metric", "drop", "keep"), _NAMES),
    **dict.fromkeys(("race", "one_se", "stratify"), (bool,)),
    **dict.fromkeys(("trials", "seed", "jobs"), (int,)),
    **dict.fromkeys(("splits", "inner"), (str, int)),
    **dict.fromkeys(("rope", "confidence"), _NUMBER),
    "positive": (str, int, bool),
    "cost": (str, dict, list),
}
_LEARNER = {"estimator": _TEXT, "params": (dict,), "grid": (dict,), "trials": (int,), "prepare": (bool,)}
_DISTRIBUTIONS = ("uniform", "loguniform", "randint")


def select_from_file(
    file: Location,
    target: str | None = None,
    *,
    group: str | None = None,
    time: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    stratify: bool | None = None,
    encoding: str = "utf-8",
    **settings: Any,
) -> Selection:
    """The target, group and time columns are no features. Other `settings` are `select`'s."""
    if target is None:
        raise InputError("Which column is to be predicted? Name it with --target.")
    X, y, columns = read_training(file, target, group, time, drop, keep, settings.get("task"), encoding)
    if stratify is not None:
        named = settings.get("splits")
        scheme = (
            parse_scheme(str(named))
            if named
            else default_splits(settings.get("test"), len(y), time is not None)
        )
        settings["splits"] = replace(scheme, stratify=stratify)
    return cast(Selection, select(X, y, **columns, **settings))


def read_training(
    file: Location,
    target: str,
    group: str | None,
    time: str | None,
    drop: Sequence[str],
    keep: Sequence[str],
    task: str | None,
    encoding: str,
) -> tuple[pl.DataFrame, pl.Series, dict[str, Any]]:
    """The features, the target, and the arguments `groups`, `time` and `keep`."""
    drop, keep = ([names] if isinstance(names, str) else names for names in (drop, keep))
    table = read_table(file, columns=[target, group, time, *drop, *keep], encoding=encoding)
    roles = [table.find(name) for name in (target, group, time, *drop) if name is not None]
    if roles.count(roles[0]) > 1:
        raise InputError(
            f"{quoted(roles[0])} is the target, so it cannot also be the group, the time or dropped."
        )
    y, X = target_column(table, target, task), table.features(roles)
    if not X.width:
        raise InputError(f"There is no column to learn from in {table.title} besides {listed(roles)}.")
    groups, times = (
        None if group is None else table.labels(group),
        None if time is None else table.feature(time),
    )
    return X, y, {"groups": groups, "time": times, "keep": [table.find(name) for name in keep]}


def target_column(table: Table, name: str, task: str | None) -> pl.Series:
    if task == "regression":
        return table.numbers(name)
    labels = table.labels(name)
    if task == "classification":
        typed = table.typed(name)
        return typed if typed.dtype.is_integer() and not typed.has_nulls() else labels
    values = table.feature(name)
    if values.has_nulls():
        row = int(values.is_null().arg_true()[0])
        advice = "" if values.dtype.is_numeric() else " If that is a class, pass --task classification."
        raise InputError(
            f"Column {quoted(values.name)} has a missing value, {quoted(labels[row])}, in {table.place(row)}. "
            f"Fill it in or remove the row.{advice}"
        )
    return labels if values.dtype.is_temporal() else values


def run_experiment(file: str | PathLike[str], **overrides: Any) -> Result:
    """With one data set, its selection; with several, the learners ranked across them."""
    path = Path(file)
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{quoted(str(file))} is not valid TOML: {error}") from error
    _check(written, _SETTINGS | {"datasets": (dict,), "learners": (dict, list)}, "the experiment")
    datasets, learners = written.pop("datasets", None), written.pop("learners", None)
    if not datasets:
        raise InputError("The experiment has no data set. Add a table [datasets.NAME] with file and target.")
    if isinstance(learners, dict):
        learners = {name: _learner(name, entry) for name, entry in learners.items()}
    out = overrides.pop("out", None) or (path.parent / written["out"] if "out" in written else None)
    plans = {}
    for name, own in datasets.items():
        _check(
            own,
            {key: kinds for key, kinds in _SETTINGS.items() if key != "out"} | {"file": _TEXT},
            f"[datasets.{name}]",
        )
        plan = plans[name] = {"learners": learners, **written, **own, **overrides}
        if "file" not in plan or "target" not in plan:
            raise InputError(f"[datasets.{name}] needs both file and target.")
        if out and len(datasets) > 1 and not re.fullmatch(r"\w[\w.\- ]*", name):
            raise InputError(
                f"The data set {quoted(name)} names a folder, so use only letters, digits, - and _."
            )
        plan |= {
            "file": path.parent / plan["file"],
            "out": Path(out, name) if out and len(datasets) > 1 else out,
        }
        if not plan["file"].exists():
            raise InputError(f"The file {quoted(str(plan['file']))} of [datasets.{name}] does not exist.")
    results: dict[str, Selection] = {}
    for name, plan in plans.items():
        try:
            results[name] = select_from_file(**plan)
        except InputError as error:
            raise InputError(f"Data set {quoted(name)}: {error}") from error
        first = next(iter(results.values())).standings
        for later in plans.values():
            later.setdefault("metric", first.metric)  # Ranks need one metric.
    return across_data_sets(results) if len(results) > 1 else results[name]


def _check(table: Any, kinds: Mapping[str, tuple[type, ...]], where: str) -> None:
    if not isinstance(table, dict):
        raise InputError(f"Expected a table for {where}; got {quoted(table)}.")
    for key, value in table.items():
        check_choice(f"setting of {where} called", key, kinds)
        if type(value) not in kinds[key]:
            wanted = " or ".join(kind.__name__ for kind in kinds[key])
            raise InputError(f"{key} in {where} must be of type {wanted}; got {quoted(value)}.")


def _learner(name: str, entry: Any) -> Any:
    _check(entry, _LEARNER, f"[learners.{name}]")
    estimator = entry.get("estimator", name)
    parameters = {key: _value(value) for key, value in entry.get("params", {}).items()}
    grid = (
        None if "grid" not in entry else {key: _values(key, values) for key, values in entry["grid"].items()}
    )
    if "." in estimator:
        return imported(estimator, parameters, grid, entry.get("trials"), entry.get("prepare", True))
    return retuned(estimator, parameters, grid, entry.get("trials"))


def _value(value: Any) -> Any:
    """TOML has no null."""
    return None if value == "None" else value


def _values(name: str, values: Any) -> Any:
    """A list, or a distribution written as {loguniform = [low, high]}."""
    if not isinstance(values, dict):
        return list(map(_value, values)) if isinstance(values, list) else values
    from scipy import stats

    kind, ends = next(iter(values.items()), ("", None))
    check_choice("distribution", kind, _DISTRIBUTIONS)
    if not (
        isinstance(ends, list)
        and len(ends) == 2
        and all(type(e) in _NUMBER for e in ends)
        and ends[0] < ends[1]
    ):
        raise InputError(f"The distribution of {quoted(name)} needs [low, high]; got {quoted(ends)}.")
    low, high = ends
    return getattr(stats, kind)(low, {"uniform": high - low, "randint": high + 1}.get(kind, high))
