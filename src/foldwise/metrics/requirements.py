"""A floor or a ceiling on a metric, such as recall>=0.9."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Estimate
from foldwise.core.ties import difference

_FORM = re.compile(r"\s*(.+?)\s*([<>]=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


def split_at_commas(text: str) -> list[str]:
    """But not at those among a metric's options, as in "f(a=1,b=2)"."""
    return re.split(r",(?![^(]*\))", text)


@dataclass(frozen=True)
class Requirement:
    metric: str
    sign: str
    level: float

    @classmethod
    def all_of(cls, given: str | Sequence[str] | None) -> list[Self]:
        texts = given if isinstance(given, list | tuple) else [] if given is None else [given]
        requirements = []
        for text in (part for each in texts for part in split_at_commas(str(each))):
            if not (found := _FORM.fullmatch(text)):
                raise InputError(
                    f"A requirement reads like 'recall>=0.9' or 'brier<=0.1'; got {quoted(text)}. "
                    "In a shell, put it in quotes."
                )
            requirements.append(cls(found[1], found[2], float(found[3])))
        return requirements

    def __str__(self) -> str:
        return f"{self.metric} {self.sign} {self.level:g}"

    def is_met_by(self, value: float) -> bool:
        """Never by an undefined value."""
        excess = float(difference(value, self.level))
        return excess >= 0 if self.sign == ">=" else excess <= 0

    def is_cleared_by(self, estimate: Estimate) -> bool:
        return self.is_met_by(estimate.low) and self.is_met_by(estimate.high)
