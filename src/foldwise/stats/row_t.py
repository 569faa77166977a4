"""The default test for learners on one data set, from what each row adds to the cross-validated score.

The variance over rows is right for fixed models (Bayle, Bayle, Janson and Mackey, 2020). Learners add to it,
because every row also trains the models that predict the others. Repeats show how much: they predict one row
from different training sets. docs/error-rates.md has the formula, and the simulations that set its constants.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question

METHOD = "row_t"
# Rows that help each other in pairs can double the variance; the worst simulated learners ask for more.
_MOST_INSTABILITY = 1.5
# Whole folds count as moved by their training rows once they vary this many times more than rows explain.
_FOLD_NOISE = 2.0


@dataclass(frozen=True)
class Influence:
    """What the independent units add to a score over repeats of k folds. Two learners' subtract.

    lasting:  by unit, its mean over the repeats
    passing:  repeats by units, the rest
    lasting_by_fold, passing_by_fold:  repeats by folds, the sums of those over each test fold
    """

    lasting: Floats
    passing: Floats
    lasting_by_fold: Floats
    passing_by_fold: Floats

    @classmethod
    def of(cls, added: Floats, folds: Array) -> Self:
        """Both are repeats by units: what a unit adds to that repeat's score, and the fold that tests it."""
        lasting = added.mean(axis=0)
        passing = added - lasting
        lasting -= lasting.mean()
        centred = passing - passing.mean(axis=1, keepdims=True)
        return cls(
            lasting,
            passing,
            np.array([np.bincount(fold, lasting) for fold in folds]),
            np.array([np.bincount(fold, part) for fold, part in zip(folds, centred, strict=True)]),
        )

    def __sub__(self, other: "Influence") -> "Influence":
        return Influence(*(mine - vars(other)[name] for name, mine in vars(self).items()))

    def variance(self) -> float:
        """Of the mean score, over data sets of this size."""
        repeats, folds = self.passing_by_fold.shape
        units = len(self.lasting)
        of_rows = self.lasting @ self.lasting * units / (units - 1)
        unbiased = folds / (folds - 1)
        if repeats == 1:
            # Nothing shows the instability, so it is taken to be as large as all that the rows show.
            of_repeats = of_rows
            of_folds = unbiased * np.sum(self.lasting_by_fold**2) - of_rows
            feedback = 0.0
        else:
            of_repeats = np.vdot(self.passing, self.passing) / (repeats - 1)
            of_folds = unbiased * np.sum(self.passing_by_fold**2) / (repeats - 1)
            feedback = -folds * np.sum(self.passing_by_fold * self.lasting_by_fold) / (repeats - 1)
        instability = min(_MOST_INSTABILITY * of_rows, (folds - 1) * of_repeats)
        # The feedback is noisy, so few repeats may take back only part of the allowance.
        instability = max(instability + feedback, instability / repeats)
        of_training = (folds - 1) ** 2 * max(of_folds - _FOLD_NOISE * of_repeats, 0)
        return float(of_rows + instability + of_training)

    def degrees_of_freedom(self) -> float:
        """From Kish's count of the units that carry the variance, which is small where a few rows do."""
        squares = np.square(self.lasting / (np.abs(self.lasting).max() or 1.0))
        carrying = squares.sum() ** 2 / max(squares @ squares, 1.0)
        return float(min(carrying + 2, len(squares) - 1))


def row_t(effect: float, influence: Influence, confidence: float = 0.95) -> TestResult:
    """Is this score, or this difference of two learners' scores, different from zero?"""
    question = Question("two-sided", confidence)
    error = math.sqrt(influence.variance())
    if error <= 1e-12 * abs(effect):
        return question.without_spread(METHOD, effect)
    return question.studentised(METHOD, effect, error, influence.degrees_of_freedom())
