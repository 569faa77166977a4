"""Notes on a result. Each has a kind, so that code can choose among them without reading their words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import Literal, Self, TypeVar

# reading: what was read as what. positive_class: which class is positive, and why.
# warning: something about this data. method: how the figures were made, whatever the data.
# detail: a finding beside the point. The last two are printed only on request.
Kind = Literal["reading", "positive_class", "warning", "method", "detail"]
Remark = TypeVar("Remark")


class Note(str):
    """A sentence with a kind. Plain text among notes counts as a warning."""

    kind: Kind

    def __new__(cls, text: str, kind: Kind = "warning") -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note


def kind_of_note(note: str) -> Kind:
    return note.kind if isinstance(note, Note) else "warning"


def subjects_by_remark(remarks: Iterable[tuple[str, Remark | None]]) -> dict[Remark, list[str]]:
    """From (subject, remark) pairs, so that a remark on several subjects is made once."""
    subjects = defaultdict(list)
    for subject, remark in remarks:
        if remark:
            subjects[remark].append(subject)
    return subjects


# What was left out as a table was read, for the study that follows to keep with its own notes.
notes_on_reading: ContextVar[Sequence[str]] = ContextVar("notes_on_reading", default=())
