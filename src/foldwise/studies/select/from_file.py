"""`select` on the data sets of an experiment written in TOML."""

import inspect
import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from foldwise.core.errors import InputError, check_choice, quoted
from foldwise.learners.catalogue import imported, retuned
from foldwise.studies.result import Result
from foldwise.studies.select.across import across_data_sets
from foldwise.studies.select.verb import select

# An experiment calls these as the command line does.
_KEYWORDS = {"target": "y", "group": "groups", "weight": "weights", "file": "data"}
_TEXT, _NUMBER = (str,), (int, float)
_IN_TOML = (str, bool, int, float, list, dict)
_LEARNER = {"estimator": _TEXT, "params": (dict,), "grid": (dict,), "trials": (int,), "prepare": (bool,)}
_DISTRIBUTIONS = ("uniform", "loguniform", "randint")


def _settings() -> dict[str, tuple[type, ...]]:
    """Every keyword of `select`, with the types of TOML that it may have."""
    settings = {
        "target": _TEXT,
        "drop": (str, list),
        "where": (str, list, dict),
        "missing": _TEXT,
        "encoding": _TEXT,
    }
    spelt = {keyword: name for name, keyword in _KEYWORDS.items()}
    for keyword, parameter in inspect.signature(select).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            hinted = get_args(parameter.annotation) or (parameter.annotation,)
            kinds = tuple(kind for kind in hinted if kind in (bool, int, float))
            settings[spelt.get(keyword, keyword)] = _NUMBER if float in kinds else kinds or _IN_TOML
    return settings | {"out": _TEXT}


def _as_keywords(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {_KEYWORDS.get(name, name): value for name, value in settings.items()}


def run_experiment(file: str | PathLike[str], **overrides: Any) -> Result:
    """Run `select` on each data set of an experiment written in TOML.

    Args:
        file: The experiment. Its paths are relative to it.
        **overrides: Keywords of `select`, which replace the file's settings.

    Returns:
        With one data set, its selection; with several, the learners ranked across them.

    >>> from pathlib import Path
    >>> _ = Path("line.csv").write_text("x,y\\n" + "".join(f"{x / 7},{x * x / 9}\\n" for x in range(30)))
    >>> _ = Path("study.toml").write_text('datasets.line = {file = "line.csv", target = "y"}')
    >>> fw.run_experiment("study.toml", learners=["linear"], splits=3, jobs=1).best
    'linear'
    """
    results: dict[str, Any] = {}
    plans = _plans(Path(file), _as_keywords(overrides))
    for name, plan in plans.items():
        try:
            results[name] = select(**plan)
        except InputError as error:
            raise InputError(f"Data set {quoted(name)}: {error}") from error
        for later in plans.values():
            later.setdefault("metric", results[name].standings.metric)  # Ranks need one metric.
    return across_data_sets(results) if len(results) > 1 else results[name]


def _plans(path: Path, overrides: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The keywords of `select` for each data set."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{quoted(str(path))} is not valid TOML: {error}") from error
    settings = _settings()
    _check(written, settings | {"datasets": (dict,), "learners": (dict, list)}, "the experiment")
    datasets = written.pop("datasets", None)
    if not datasets:
        raise InputError("The experiment has no data set. Add a table [datasets.NAME] with file and target.")
    if isinstance(written.get("learners"), dict):
        written["learners"] = {name: _learner(name, entry) for name, entry in written["learners"].items()}
    out = overrides.get("out") or (path.parent / written["out"] if "out" in written else None)
    del settings["out"]
    plans = {}
    for name, own in datasets.items():
        _check(own, settings | {"file": _TEXT}, f"[datasets.{name}]")
        plan: dict[str, Any] = _as_keywords(written | own) | overrides | {"out": out}
        if "data" not in plan or "y" not in plan:
            raise InputError(f"[datasets.{name}] needs both file and target.")
        if out and len(datasets) > 1:
            if not re.fullmatch(r"\w[\w.\- ]*", name):
                raise InputError(
                    f"The data set {quoted(name)} names a folder, so use only letters, digits, - and _."
                )
            plan["out"] = Path(out, name)
        plan["data"] = path.parent / plan["data"]
        if not plan["data"].exists():
            raise InputError(f"The file {quoted(str(plan['data']))} of [datasets.{name}] does not exist.")
        plans[name] = plan
    return plans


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
