"""CoNLL files as input to `foldwise compare` and `foldwise select`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.cli.predictions import model_name
from foldwise.core.errors import InputError, quoted
from foldwise.core.sentences import Sentences, check_same_tokens
from foldwise.files.conll import Conll, is_conll, read_conll
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.tagging.compare import TaggerComparison, compare_taggers
from foldwise.studies.tagging.scoring import is_tagging, refuse_options

if TYPE_CHECKING:
    from foldwise.cli.comparison import Named
    from foldwise.studies.findings import Findings

_SELECT_OPTIONS = ("learners", "metric", "splits", "confidence", "jobs", "seed")


@dataclass(frozen=True)
class Tags:
    """The options that only CoNLL files have."""

    scheme: str | None = None
    names: Sequence[str] = ()

    def apply_to(self, file: str, metrics: Any) -> bool:
        """A file of another name, or standard input, is read as CoNLL if an option or a metric says so."""
        return is_conll(file) or self.scheme is not None or bool(self.names) or is_tagging(None, metrics)


def _columns_of(file: Conll, named: "Named") -> tuple[Sentences, dict[str, Sentences], list[str]]:
    models: dict[str, int] = {}
    for spec in named.models:
        name, _, column = spec.rpartition("=")
        if (name := name or file.names[file.find(column)]) in models:
            raise InputError(f"The model {quoted(name)} is named twice.")
        models[name] = file.find(column)
    truth = None if named.truth is None else file.find(named.truth)
    notes = []
    if truth is None or not models:
        tagged = file.tag_columns()
        truth = tagged[0] if truth is None else truth
        if len(tagged) < 2:
            raise InputError(
                f"Only the last column of {file.title} looks like these tags, so there are no predictions to score. "
                "Name the columns with --truth and --models, or train taggers on it with foldwise select."
            )
        models = models or {file.names[column]: column for column in tagged if column != truth}
        if named.truth is None:
            notes.append(
                f"The truth is taken from column {truth + 1}; --truth, --models and --names say otherwise."
            )
    if truth in models.values():
        raise InputError(f"Column {truth + 1} is both the truth and a model. Name the truth with --truth.")
    return file.tags(truth), {name: file.tags(column) for name, column in models.items()}, notes


def _check_same_truth(truth: Sentences, other: Sentences) -> None:
    check_same_tokens(truth, other.bounds, other.title)
    if (differs := np.array(truth.tags)[truth.codes] != np.array(other.tags)[other.codes]).any():
        raise other.refuse(int(differs.argmax()), f"the true tag differs from that in {truth.title}.")


def _one_per_file(
    paths: Sequence[str], files: Sequence[Conll]
) -> tuple[Sentences, dict[str, Sentences], list[str]]:
    """Each file ends in a model's tags, after the true ones; or the first file holds only the truth."""
    if len(set(paths)) < len(paths):
        raise InputError("A file is named twice.")
    truth, models, notes = None, {}, []
    for path, file in zip(paths, files, strict=True):
        tagged = file.tag_columns()
        if len(tagged) > 2:
            raise InputError(f"There are several models in {file.title}. Compare them with that file alone.")
        if truth is None:
            truth = file.tags(tagged[0])
            notes.append(f"The truth is taken from {truth.title}.")
        elif len(tagged) == 2:
            _check_same_truth(truth, file.tags(tagged[0]))
        if file is not files[0] or len(tagged) == 2:
            models[model_name(path, paths)] = file.tags(tagged[-1])
            check_same_tokens(truth, file.bounds, file.title)
            if differing := int((file.cells[0] != files[0].cells[0]).sum() if tagged[0] else 0):
                notes.append(
                    f"{differing:,} words of {file.title} differ from the truth's; tokens are paired by place."
                )
    assert truth is not None
    return truth, models, notes


def compare_conll(
    paths: Sequence[str], named: "Named", brief: CompareOptions, tags: Tags
) -> TaggerComparison:
    unused = {
        "id": named.item,
        "model-column": named.model_column,
        "value": named.value,
        "weight": named.weight,
    }
    refuse_options(**{f"--{name}": value for name, value in (unused | {"fold": named.fold}).items()})
    if len(paths) > 1 and (named.truth or named.models):
        raise InputError(
            "With a file for each model, the last columns are used; leave out --truth and --models."
        )
    files = [read_conll(path, names=tags.names, encoding=named.encoding) for path in paths]
    truth, models, notes = _one_per_file(paths, files) if len(files) > 1 else _columns_of(files[0], named)
    groups, by = (None if name is None else files[0].of_sentences(name) for name in (named.group, named.by))
    result = compare_taggers(Columns(truth, models, None, groups), brief, by, None, tags.scheme)
    result.notes[:0] = notes
    return result


def select_conll(
    path: str,
    tags: Tags,
    target: str | None = None,
    group: str | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> "Findings":
    """The words are in the first column, and the tags in the last unless `target` names another."""
    from foldwise.studies.tagging.select import select_taggers

    refuse_options(**{f"--{name}": True for name in options if name not in _SELECT_OPTIONS})
    file = read_conll(path, names=tags.names, encoding=encoding)
    column = len(file.names) - 1 if target is None else file.find(target)
    if column == 0:
        raise InputError(f"The first column of {file.title} holds the words, so the tags need a later one.")
    if target is None and len(tagged := file.tag_columns()) > 1:
        raise InputError(
            f"Columns {tagged[0] + 1} to {column + 1} of {file.title} all hold tags. Name the true ones with --target."
        )
    groups = None if group is None else file.of_sentences(group)
    return select_taggers(file.words(), file.tags(column), groups=groups, scheme=tags.scheme, **options)
