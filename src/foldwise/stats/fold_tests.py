"""Every test for learners on one data set, by name. Each refuses a design that it does not fit."""

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, check_choice, counted
from foldwise.stats import folds as default
from foldwise.stats import row_t
from foldwise.stats.bayesian import bayesian_t
from foldwise.stats.conservative_z import conservative_z
from foldwise.stats.five_by_two import five_by_two_f, five_by_two_t
from foldwise.stats.result import TestResult
from foldwise.stats.ttests import corrected_t

# Each name's phrase ends a sentence, as `Standings.test_name` does.
FOLD_TESTS = {
    default.METHOD: "the fold t test",
    "corrected_t": "Nadeau and Bengio's corrected t test",
    "conservative_z": "Nadeau and Bengio's conservative Z test",
    "5x2cv_t": "Dietterich's 5×2cv t test",
    "5x2cv_t_zhou": "Zhou's 5×2cv t test",
    "5x2cv_f": "Alpaydin's 5×2cv F test",
    "bayesian_t": "the Bayesian correlated t test",
}
# With out-of-fold predictions there is one more, the default.
LEARNER_TESTS = {row_t.METHOD: "the row t test", **FOLD_TESTS}
# How often the conservative Z cuts the data in two.
HALVINGS = 10


def design_for(name: str, rows: int) -> default.FoldDesign:
    """The repeated k-fold design to run for this test."""
    check_choice("test", name, LEARNER_TESTS)
    if name.startswith("5x2cv"):
        return default.FoldDesign(2, 5)
    return default.default_design(rows, scores_only=name != row_t.METHOD)


def check_design(name: str, *, splits: int, folds: int, test_share: float) -> None:
    """Call this before any fit, so that a wrong design costs nothing."""
    check_choice("test", name, LEARNER_TESTS)
    if name.startswith("5x2cv") and not ((splits, folds) == (10, 2) and 0.8 <= test_share <= 1.25):
        raise InputError(
            f"{FOLD_TESTS[name]} needs five repeats of two equal folds; this design has "
            f"{counted(splits // folds, 'repeat')} of {counted(folds, 'fold')}."
        )
    if splits < 2 and name != "conservative_z":
        raise InputError(f"One split is too few for {LEARNER_TESTS[name]}.")


def named_fold_test(
    name: str,
    a: Column,
    b: Column,
    *,
    test_share: float,
    folds: int,
    units: int | None = None,
    rarest: int | None = None,
    confidence: float = 0.95,
    rope: float = 0.0,
    halves: tuple[Column, Column] | None = None,
) -> TestResult:
    """The arguments are `fold_test`'s. `halves` are `conservative_z`'s `halves_a` and `halves_b`."""
    check_choice("test", name, FOLD_TESTS)
    check_design(name, splits=len(a), folds=folds, test_share=test_share)
    if rope and name != "bayesian_t":
        raise InputError(f"A rope belongs to the test bayesian_t, not to {name}.")
    match name:
        case "corrected_t":
            return corrected_t(a, b, test_share=test_share, confidence=confidence)
        case "bayesian_t":
            return bayesian_t(a, b, test_share=test_share, rope=rope, confidence=confidence)
        case "5x2cv_t" | "5x2cv_t_zhou":
            numerator = "zhou" if name.endswith("zhou") else "dietterich"
            return five_by_two_t(a, b, numerator=numerator, confidence=confidence)
        case "5x2cv_f":
            return five_by_two_f(a, b, confidence=confidence)
        case "conservative_z":
            if halves is None:
                raise InputError(
                    "The conservative Z needs scores from disjoint halves of the data; select makes them."
                )
            return conservative_z(a, b, halves_a=halves[0], halves_b=halves[1], confidence=confidence)
    return default.fold_test(
        a, b, test_share=test_share, folds=folds, units=units, rarest=rarest, confidence=confidence
    )
