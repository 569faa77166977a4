"""The choices that govern intervals and tests of fixed models."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldwise.core.errors import check_choice
from foldwise.core.inputs import check_count, check_fraction, check_resamples

if TYPE_CHECKING:
    from foldwise.stats.tails import Question

METHODS = ("auto", "bootstrap", "bca", "wilson", "clopper_pearson", "delong", "t")


@dataclass(frozen=True)
class InferenceOptions:
    """`method` picks the intervals, and `test` the paired test; "auto" follows the metric and the design.

    Pairs can be tested in the deciding metric, and in those that `also_paired` names.
    """

    method: str = "auto"
    test: str = "auto"
    resamples: int = 2000
    seed: int = 0
    confidence: float = 0.95
    also_paired: Collection[str] = ()

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_resamples(self.resamples)
        check_count(self.seed, "The seed", least=0)
        check_fraction(self.confidence, "confidence")

    @property
    def question(self) -> "Question":
        from foldwise.stats.tails import Question  # Options are made before SciPy is loaded.

        return Question(confidence=self.confidence)

    @property
    def resampled(self) -> bool:
        """Whether the intervals are to be quantiles of the bootstrap."""
        return self.method in ("bootstrap", "bca")
