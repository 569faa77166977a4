"""Predicted labels in the truth's coding: matched where they are only respelt, refused where they may be recoded."""

from collections.abc import Mapping, Sequence

from foldwise.core.arrays import Label
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.labels import Labels, conventional_pair, spelling

# A label in fewer rows than this may be missing from the other column by chance.
_COMMON = 10
_ADVICE = "Recode one of the columns. If these labels are wrong answers, list them in classes= (--classes)."


def respellings(said: Labels, classes: Sequence[Label], title: str) -> dict[Label, Label]:
    """The class that each respelt label stands for, such as "Cat" for "cat", "1.0" for 1, or −1 for 0."""
    known = set(classes)
    if known.issuperset(said.classes):
        return {}
    true_pair, said_pair = conventional_pair(classes), conventional_pair(said.classes)
    if true_pair and said_pair:
        return {a: b for a, b in zip(said_pair, true_pair, strict=True) if a != b and a in said.classes}
    class_of = {spelling(label): label for label in classes}
    if len(class_of) < len(classes):  # The truth itself tells such spellings apart.
        return {}
    spelt_as = {label: label for label in said.classes if label in known}
    matches = {}
    for label, rows in zip(said.classes, said.counts(), strict=True):
        meant = class_of.get(spelling(label))
        if label in known or meant is None:
            continue
        if meant not in spelt_as:
            spelt_as[meant], matches[label] = label, meant
        elif rows > 1 or spelt_as[meant] != meant:
            raise InputError(
                f"The class {quoted(meant)} is spelt both {quoted(spelt_as[meant])} and {quoted(label)} "
                f"in {title}. {_ADVICE}"
            )
    return matches


def check_same_coding(truth: Labels, said: Labels, matches: Mapping[Label, Label], title: str) -> None:
    """Refuse predictions that look like the truth's classes under other names, such as 0/1 beside 1/2."""
    labels = [matches.get(label, label) for label in said.classes]
    true, predicted = set(truth.classes), set(labels)
    if len(true) < 2 or predicted <= true or predicted >= true:
        return
    stray_rows = max(rows for label, rows in zip(labels, said.counts(), strict=True) if label not in true)
    missed_rows = max(
        rows for label, rows in zip(truth.classes, truth.counts(), strict=True) if label not in predicted
    )
    common = min(stray_rows, missed_rows) >= _COMMON
    numbered = [label for label in true if isinstance(label, int)]
    shifted = [{label + step for label in numbered} for step in (-1, 1)]
    renamed = len(predicted) == len(true) or any(predicted <= each for each in shifted)
    if (len(predicted) > 1 and predicted.isdisjoint(true)) or predicted in shifted or (renamed and common):
        raise InputError(
            f"The truth holds {listed(truth.classes, 5)}, but {title} holds {listed(said.classes, 5)}, "
            f"so they seem to be coded differently. {_ADVICE}"
        )
