"""The logs of lm-evaluation-harness and of Inspect: which task of which model each holds, and its rows."""

import json
import math
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from foldwise.core.errors import InputError, quoted
from foldwise.files.json_rows import Records
from foldwise.files.source import opened, read_as, read_bytes, title_of
from foldwise.files.table import Table, read_table

_HARNESS_NAME = re.compile(r"samples_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_INSPECT_START = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
# Inspect compresses with Zstandard.
_ZIPFILE = "zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile"
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True)
class TaskLog:
    """One run of one model on one task.

    directions:  for each score, "higher" or "lower", or None if the log does not say which is better
    item:        the column that numbers the task's items
    columns:     those of "filter", "doc_hash" and "epoch" that it has
    read:        gives the table that holds a score and some other columns
    """

    model: str
    task: str
    date: str
    directions: Mapping[str, str | None]
    item: str
    columns: Sequence[str]
    read: Callable[[str, Sequence[str]], Table]


def logs_in(path: Path) -> list[TaskLog]:
    """Those of a file, or of a folder at any depth. None if it is anything else."""
    logs = []
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.suffix not in (".jsonl", ".json", ".eval") or not file.is_file():
            continue
        if named := _HARNESS_NAME.fullmatch(file.name):
            with read_as("a log of lm-evaluation-harness", title_of(file)):
                logs.append(_harness_log(file, named["task"], named["date"]))
        elif file.suffix == ".eval" or _INSPECT_START.match(_start_of(file)):
            with read_as("a log of Inspect", title_of(file)):
                logs.append(_inspect_log(file))
    if not logs and path.is_dir() and any(path.rglob("results_????-??-??T*.json")):
        raise InputError(f"{title_of(path)} has only totals. Run lm-evaluation-harness with --log_samples.")
    return logs


def _start_of(file: Path) -> bytes:
    with opened(file) as content:
        return content.read(200)


def _harness_log(file: Path, task: str, date: str) -> TaskLog:
    results_file = file.with_name(f"results_{date}.json")
    results = json.loads(read_bytes(results_file)) if results_file.exists() else {}
    with opened(file) as lines:
        first = json.loads(lines.readline())
    higher = results.get("higher_is_better", {}).get(task, {})
    directions = {
        name: {True: "higher", False: "lower"}.get(higher.get(name)) for name in first.get("metrics", higher)
    }
    columns = [name for name in ("filter", "doc_hash") if name in first]
    reported = results.get("results", {}).get(task, {})
    documents = results.get("n-samples", {}).get(task, {}).get("effective")
    read = partial(_harness_rows, file, first, reported, documents)
    return TaskLog(file.parent.name, task, date, directions, "doc_id", columns, read)


def _harness_rows(
    file: Path,
    first: Mapping[str, Any],
    reported: Mapping[str, Any],
    documents: int | None,
    score: str,
    columns: Sequence[str],
) -> Table:
    """The harness totals some metrics over the corpus, such as perplexity and BLEU. Their means would mislead."""
    if not isinstance(first.get(score), list):
        table = read_table(file, columns=[score, *columns])
        rows = table.where({"filter": first["filter"]}) if "filter" in first else table
        total = reported.get(f"{score},{first.get('filter', 'none')}")
        if total is None or len(rows) != documents:
            return table
        if math.isclose(rows.numbers(score, missing_ok=True).to_numpy().mean(), total, rel_tol=1e-6):
            return table
    raise InputError(
        f"The harness's {quoted(score)} is not a mean over the documents of {title_of(file)}. "
        "Name a score that is one with --value."
    )


def _inspect_log(file: Path) -> TaskLog:
    if file.suffix == ".eval":
        with import_module(_ZIPFILE).ZipFile(file) as archive:
            if "header.json" not in archive.namelist():
                raise InputError(f"The run in {title_of(file)} has not finished.")
            log = json.loads(archive.read("header.json"))
            log["samples"] = json.loads(archive.read("summaries.json"))
            if "reductions.json" in archive.namelist():
                log["reductions"] = json.loads(archive.read("reductions.json"))
    else:
        log = json.loads(read_bytes(file))
    run, samples = log["eval"], log.get("samples") or []
    values = [_scores_of(sample) for sample in samples]
    for reduction in log.get("reductions") or []:
        if reduction.get("reducer") not in (None, "mean"):
            reduced = {each["sample_id"]: each["value"] for each in reduction["samples"]}
            for sample, scores in zip(samples, values, strict=True):
                scores |= _parts(f"{reduction['scorer']}/{reduction['reducer']}", reduced.get(sample["id"]))
    accuracies = {
        score["scorer"]
        for score in (log.get("results") or {}).get("scores", [])
        if "accuracy" in score["metrics"]
    }
    directions: dict[str, str | None] = {}
    for scores in values:
        for name, value in scores.items():
            is_grade = value in ("C", "I") or name.partition("/")[0] in accuracies
            directions[name] = "higher" if is_grade else directions.get(name)
    records = [
        {key: sample.get(key) for key in ("id", "epoch", "target", "metadata")}
        | {name: _number(value) for name, value in scores.items()}
        for sample, scores in zip(samples, values, strict=True)
    ]

    def read(score: str, columns: Sequence[str]) -> Table:
        return Table(Records(records, title_of(file)), [score, *columns])

    return TaskLog(run["model"], run["task"], run["created"], directions, "id", ["epoch"], read)


def _scores_of(sample: Mapping[str, Any]) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        scores |= _parts(scorer, score["value"])
    return scores


def _parts(name: str, value: Any) -> dict[str, Any]:
    return (
        {f"{name}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {name: value}
    )


def _number(value: Any) -> Any:
    """As Inspect counts it. Other text stays, and is refused when it is read."""
    if isinstance(value, str):
        return _GRADES.get(value, _WORDS.get(value.lower(), value))
    return float(value) if isinstance(value, int) else value
