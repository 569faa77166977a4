"""The winner on all rows: fitting it, putting it in the run folder, and getting it back."""

import logging
from collections.abc import Collection
from functools import partial
from os import PathLike
from typing import Any

from foldwise.core.errors import InputError, quoted
from foldwise.experiment.checksum import checksum
from foldwise.experiment.executors import run_locally
from foldwise.experiment.failure import Failure
from foldwise.experiment.model_file import dump_estimator
from foldwise.experiment.nested import Experiment
from foldwise.experiment.saved_model import FinalModel, load_model, needed_columns, pandas_categories
from foldwise.experiment.store import RunFolder
from foldwise.experiment.tuning import Choice
from foldwise.learners.learner import Setting, describe
from foldwise.studies.select.run import plain_setting

_log = logging.getLogger("foldwise")


def _tune_and_fit(experiment: Experiment, name: str) -> tuple[Any, Setting, float | None] | Failure:
    all_rows = len(experiment.splits)
    choices = {}
    try:
        for member in experiment.blends.get(name, [name]):
            choice = experiment.choose(member, all_rows)
            if isinstance(choice, Failure):
                return choice
            choices[member] = choice
        estimator, setting = experiment.fitted(name, all_rows, choices)
    except Exception as error:
        return Failure.of(error)
    return estimator, setting, choices.get(name, Choice()).threshold


def fit_final(experiment: Experiment, jobs: int, name: str) -> FinalModel:
    """Tunes as each outer split did, but on all rows."""
    read = experiment.read
    outcomes: dict[str, Any] = {}
    run_locally(partial(_tune_and_fit, experiment), [[name]], outcomes.__setitem__, jobs)
    experiment.data.forget()
    if isinstance(outcomes[name], Failure):
        raise InputError(f"{name} could not be fitted on all rows. {outcomes[name].error}")
    estimator, setting, threshold = outcomes[name]
    X = experiment.data.X
    columns, container, spellings, levels = (
        ({}, "sentences", {}, {}) if read.tags else needed_columns(estimator, X)
    )
    return FinalModel(
        fitted=estimator,
        learner=name,
        setting=plain_setting(setting),
        classes=read.classes,
        positive=read.positive,
        threshold=threshold,
        costs=experiment.tuning.costs,
        columns=columns,
        container=container,
        spellings=spellings,
        levels=levels,
        categories=pandas_categories(X),
    )


def stored_entry(folder: RunFolder, file: str) -> dict[str, Any] | None:
    """The last run's entry, if it is for this very model and its file is sound."""
    try:
        with folder.finished() as manifest:
            entry = manifest["model"]
            is_sound = entry["file"] == file and entry["sha256"] == checksum(folder.file(file).read_bytes())
            return entry if is_sound else None
    except InputError:
        return None


def store_model(model: FinalModel, folder: RunFolder, file: str) -> dict[str, Any]:
    """The manifest's entry for the model."""
    try:
        content = dump_estimator(model.fitted)
    except Exception as error:
        raise InputError(f"skops cannot save {model.learner}. {Failure.of(error).error}") from error
    folder.write(file, content)
    threshold = {} if model.threshold is None else {"threshold": str(model.threshold)}
    chosen = describe(model.setting | threshold)
    title = f"{model.learner} ({chosen})" if chosen else model.learner
    _log.warning("Saved %s, fitted on all rows, in %s.", title, folder.title)
    return {"file": file, "sha256": checksum(content), **model.describe()}


def saved_model(run: str | PathLike[str], trust: Collection[str] = ()) -> FinalModel:
    """The model in a run folder. `trust` names types from outside scikit-learn that it may hold."""
    folder = RunFolder(run)
    with folder.finished() as manifest:
        entry = manifest["model"]
        if "error" in entry:
            raise InputError(f"The run in {quoted(str(run))} has no model. {entry['error']}")
        return load_model(folder.file(entry["file"]), entry, [trust] if isinstance(trust, str) else trust)
