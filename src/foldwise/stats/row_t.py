"""The default test for learners on one data set, from what each row adds to the cross-validated score.

The variance over rows is right for fixed models (Bayle, Bayle, Janson and Mackey, 2020). Learners add to it,
because every row also trains the models that predict the others. Repeats show how much: they predict one row
from different training sets. docs/error-rates.md has the formula, and the simulations that set its constants.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.estimate import Estimate
from foldwise.core.ties import TOLERANCE
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question

METHOD = "row_t"
# A weak learner can look stable by luck, and then no repeat shows what it adds.
_MARGIN = 1.1
# Rows that help each other in pairs can double the variance; the worst simulated learners ask for more.
_MOST_INSTABILITY = 1.5
# The power that shrinks the folds' excess variance. At 1 it is unbiased for a smooth learner, but mostly noise.
_SHRINKAGE = 3
# With more folds than this the training sets are so alike that repeats hide some of the instability.
_REVEALING_FOLDS = 5


@dataclass(frozen=True)
class Influence:
    """What the independent units add to a score over repeats of k folds. Two learners' can be subtracted.

    lasting:          by unit, its mean over the repeats
    passing:          repeats by units, the rest
    lasting_by_fold:  repeats by folds, the sums of `lasting` over each test fold; `passing_by_fold` likewise
    forward:          the folds are successive periods, each predicted from earlier ones
    most_df:          a limit on the degrees of freedom, where the score is known to rest on few units
    """

    lasting: Floats
    passing: Floats
    lasting_by_fold: Floats
    passing_by_fold: Floats
    forward: bool
    most_df: float = math.inf

    @classmethod
    def of(cls, added: Floats, folds: Array, forward: bool = False) -> Self:
        """Both are repeats by units: what a unit adds to that repeat's score, and the fold that tests it."""
        lasting = added.mean(axis=0)
        passing = added - lasting
        lasting -= lasting.mean()
        centred = passing - passing.mean(axis=1, keepdims=True)
        lasting_by_fold = [np.bincount(fold, lasting) for fold in folds]
        passing_by_fold = [np.bincount(fold, part) for fold, part in zip(folds, centred, strict=True)]
        return cls(lasting, passing, np.array(lasting_by_fold), np.array(passing_by_fold), forward)

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            lasting=self.lasting - other.lasting,
            passing=self.passing - other.passing,
            lasting_by_fold=self.lasting_by_fold - other.lasting_by_fold,
            passing_by_fold=self.passing_by_fold - other.passing_by_fold,
        )


def row_t(effect: float, influence: Influence, confidence: float = 0.95) -> TestResult | None:
    """Is this score, or this difference of two learners' scores, other than zero? None if no row moves it."""
    of_rows = _variance_of_sum(influence.lasting)
    if not math.sqrt(of_rows) > TOLERANCE * abs(effect):
        return None
    variance, df = (_of_periods if influence.forward else _of_repeats)(influence, of_rows)
    df = min(df, influence.most_df)
    return Question("two-sided", confidence).studentised(METHOD, effect, math.sqrt(variance), df)


def row_interval(
    value: float, influence: Influence, bounds: tuple[float, float], confidence: float = 0.95
) -> Estimate | None:
    """One learner's score with the test's interval, which reaches further on the side of the rows' long tail."""
    if (test := row_t(value, influence, confidence)) is None:
        return None
    scaled = influence.lasting / np.linalg.norm(influence.lasting)
    normal = Question("two-sided", confidence).quantile()
    # The first term of the Cornish-Fisher expansion (Johnson, 1978), in standard errors.
    shift = float(scaled**2 @ scaled) * (2 * normal**2 + 1) / 6
    reach = shift * (test.high - value) / test.critical
    low = test.low + min(reach, 0)
    high = test.high + max(reach, 0)
    return Estimate(value, max(low, bounds[0]), min(high, bounds[1]), METHOD)


def _of_periods(influence: Influence, of_rows: float) -> tuple[float, float]:
    """Periods stay nearly independent where neighbouring rows do not (Ibragimov and Müller, 2010)."""
    periods = influence.lasting_by_fold.size
    variance = max(_variance_of_sum(influence.lasting_by_fold), of_rows)
    # The period that only trains is charged as one more.
    return variance * (periods + 1) / periods, periods - 1


def _of_repeats(influence: Influence, of_rows: float) -> tuple[float, float]:
    """The variance over data sets of this size, and its degrees of freedom."""
    repeats, folds = influence.passing_by_fold.shape
    if repeats == 1:
        # Nothing shows the instability, so it is taken to be as large as all that the rows show.
        of_repeats = of_rows
        of_folds = _variance_of_sum(influence.lasting_by_fold) - of_rows
        feedback = 0.0
    else:
        of_repeats = float(np.vdot(influence.passing, influence.passing)) / (repeats - 1)
        of_folds = _variance_of_sum(influence.passing_by_fold) / (repeats - 1)
        feedback = (
            -folds * float(np.vdot(influence.passing_by_fold, influence.lasting_by_fold)) / (repeats - 1)
        )
    most = _MOST_INSTABILITY * of_rows
    allowance = min((folds - 1) * of_repeats, most)
    # The feedback is noisy, so few repeats may take back only part of the allowance.
    least = allowance / repeats if folds <= _REVEALING_FOLDS else most
    instability = max(allowance + feedback, least)

    # Training rows that move a whole model, as outliers do, make folds vary more than their rows explain.
    # So does a learner's own randomness, which averages away: hence the limit.
    excess = 1 - of_repeats / of_folds if of_folds > of_repeats else 0.0
    of_training = max(of_folds, 0.0) * min((folds - 1) ** 2 * excess**_SHRINKAGE, 2 * repeats)

    variance = _MARGIN * of_rows + instability + of_training
    share = of_training / variance
    df_of_rows = min(_carrying(influence.lasting) + 2, len(influence.lasting) - 1)
    satterthwaite = 1 / ((1 - share) ** 2 / df_of_rows + share**2 / (repeats * (folds - 1)))
    return variance, min(df_of_rows, satterthwaite)


def _carrying(influence: Floats) -> float:
    """Kish's count of the units that carry the variance, which is small where a few rows do."""
    squares = np.square(influence / np.abs(influence).max())
    return float(squares.sum() ** 2 / (squares @ squares))


def _variance_of_sum(parts: Floats) -> float:
    """The parts are centred and independent along the last axis; the variances of several sums add up."""
    count = parts.shape[-1]
    return float(np.vdot(parts, parts)) * count / (count - 1)
