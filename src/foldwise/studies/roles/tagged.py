"""CoNLL files as a source of columns, each with a row for a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.sentences import Sentences, check_same_tokens
from foldwise.files.conll import Conll, is_conll, read_conll
from foldwise.metrics.tagging import TAGS
from foldwise.studies.roles.names import ColumnNames, NamedColumns
from foldwise.studies.roles.tables import TableOptions, is_path
from foldwise.studies.target import metrics_in


def holds_tags(source: Any, given: Mapping[str, Any]) -> bool:
    """A file of another name, or standard input, is read as CoNLL if one of the verb's options says so."""
    if not is_path(source):
        return False
    return (
        is_conll(source)
        or bool(given.get("scheme") or given.get("names"))
        or any(metric.reads is TAGS for metric in metrics_in(given.get("metric")))
    )


def _refuse_unused(**options: Any) -> None:
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value]:
        raise InputError(f"CoNLL files take no {listed(given)}.")


def read_training(
    path: Any, features: Any, given: Mapping[str, Any]
) -> tuple[Any, dict[str, Any], list[str]]:
    """The words are in the first column, and the tags in the last unless `y` names another."""
    rest = dict(given)
    _refuse_unused(
        columns=features, **{name: rest.pop(name, None) for name in ("drop", "keep", "where", "missing")}
    )
    file = read_conll(path, names=rest.pop("names", ()), encoding=rest.pop("encoding", "utf-8"))
    target = rest.get("y")
    column = len(file.names) - 1 if target is None else file.find(target)
    if column == 0:
        raise InputError(f"The first column of {file.title} holds the words, so the tags need a later one.")
    if target is None and len(tagged := file.tag_columns()) > 1:
        raise InputError(
            f"Columns {tagged[0] + 1} to {column + 1} of {file.title} all hold tags. Name the true ones with --target."
        )
    rest["y"] = file.tags(column)
    if rest.get("groups") is not None:
        rest["groups"] = file.of_sentences(rest["groups"])
    return file.words(), rest, []


def read_predictions(
    sources: Mapping[str, Any], names: ColumnNames, options: TableOptions, last_names: Sequence[str]
) -> NamedColumns:
    """One file with a column for each model, or a file for each. `last_names` name the last columns."""
    _refuse_unused(id=names.ids, model_column=names.model_column, value=names.value)
    _refuse_unused(weight=names.of_rows.get("weights"), where=options.where, missing=options.drops_missing)
    if len(sources) > 1 and (names.truth or names.models):
        raise InputError(
            "With a file for each model, the last columns are used; leave out --truth and --models."
        )
    files = {
        name: read_conll(path, names=last_names, encoding=options.encoding) for name, path in sources.items()
    }
    first = next(iter(files.values()))
    truth, models, notes = _one_per_file(files) if len(files) > 1 else _one_per_column(first, names)
    of_rows = {role: first.of_sentences(column) for role, column in names.of_rows.items()}
    return NamedColumns(truth, models, of_rows, notes)


def _one_per_column(file: Conll, names: ColumnNames) -> tuple[Sentences, dict[str, Sentences], list[str]]:
    models: dict[str, int] = {}
    for model in names.models:
        name, _, column = model.rpartition("=")
        name = name or file.names[file.find(column)]
        if name in models:
            raise InputError(f"The model {quoted(name)} is named twice.")
        models[name] = file.find(column)
    truth = None if names.truth is None else file.find(names.truth)
    notes = []
    if truth is None or not models:
        tagged = file.tag_columns()
        if len(tagged) < 2:
            raise InputError(
                f"Only the last column of {file.title} looks like these tags, so there are no predictions to score. "
                "Name the columns with --truth and --models, or train taggers on it with foldwise select."
            )
        if truth is None:
            truth = tagged[0]
            notes.append(
                f"The truth is taken from column {truth + 1}; --truth, --models and --names say otherwise."
            )
        models = models or {file.names[column]: column for column in tagged if column != truth}
    if truth in models.values():
        raise InputError(f"Column {truth + 1} is both the truth and a model. Name the truth with --truth.")
    return file.tags(truth), {name: file.tags(column) for name, column in models.items()}, notes


def _one_per_file(files: Mapping[str, Conll]) -> tuple[Sentences, dict[str, Sentences], list[str]]:
    """Each file ends in a model's tags, after the true ones; or the first file holds only the truth."""
    first = next(iter(files.values()))
    truth = first.tags(first.tag_columns()[0])
    notes = [f"The truth is taken from {truth.title}."]
    models = {}
    for name, file in files.items():
        tagged = file.tag_columns()
        if len(tagged) > 2:
            raise InputError(f"There are several models in {file.title}. Compare them with that file alone.")
        if len(tagged) == 2:
            _check_same_truth(truth, file.tags(tagged[0]))
        elif file is first:
            continue
        models[name] = file.tags(tagged[-1])
        check_same_tokens(truth, file.bounds, file.title)
        has_words = tagged[0] > 0
        if has_words and (differing := int((file.cells[0] != first.cells[0]).sum())):
            notes.append(
                f"{differing:,} words of {file.title} differ from the truth's; tokens are paired by place."
            )
    return truth, models, notes


def _check_same_truth(truth: Sentences, other: Sentences) -> None:
    check_same_tokens(truth, other.bounds, other.title)
    if (differs := np.array(truth.tags)[truth.codes] != np.array(other.tags)[other.codes]).any():
        raise other.refuse(int(differs.argmax()), f"the true tag differs from that in {truth.title}.")
