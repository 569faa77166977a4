"""Out-of-fold predictions, scored fold by fold and tested as folds."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from foldwise.core.errors import InputError, check_choice, quoted
from foldwise.core.labels import Labels
from foldwise.core.out_of_fold import OutOfFold
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design
from foldwise.inference.split_design import SplitDesign
from foldwise.inference.split_scores import SplitScores
from foldwise.inference.standings import Standings
from foldwise.metrics.metric import Metric
from foldwise.stats.fold_tests import LEARNER_TESTS
from foldwise.stats.row_t import METHOD


def check_folds(design: Design, folds: Labels) -> None:
    if len(folds.classes) < 2:
        raise InputError(f"There is only one fold, {quoted(folds.classes[0])}; leave the folds out.")
    if (groups := design.units.codes) is not None:
        fold_of_group = np.empty(design.units.count, np.int32)
        fold_of_group[groups[::-1]] = folds.codes[::-1]
        if (crossing := fold_of_group[groups] != folds.codes).any():
            raise InputError(
                f"The group of row {crossing.argmax() + 1:,} lies in more than one fold, so the models were tested on "
                "groups that they were trained on. Split by group and predict again."
            )


def scores_by_fold(
    names: Sequence[str], metrics: Sequence[Metric], design: Design, folds: Labels, options: InferenceOptions
) -> SplitScores:
    """The folds are taken as one run of cross-validation."""
    test = METHOD if options.test == "auto" else options.test
    check_choice("test for folds", test, LEARNER_TESTS)
    count = len(folds.classes)
    rows = np.argsort(folds.codes, kind="stable")
    splits = SplitDesign(
        splits=count,
        folds=count,
        test_share=1 / max(count - 1, 1),
        units=design.units.count,
        confidence=options.confidence,
        test=test,
        seed=options.seed,
    )
    learners = {
        name: OutOfFold(folds.codes[rows].astype(np.intp), rows, model.take(rows))
        for name, model in zip(names, design.sample.models, strict=True)
    }
    return SplitScores.from_predictions(learners, metrics, splits, design.units.codes)


def standings_of_folds(scores: SplitScores, also_paired: Collection[str]) -> Standings:
    others = [metric for metric in scores.metrics[1:] if metric.name in also_paired]
    tests = {metric.name: replace(scores, metrics=[metric]).difference for metric in others}
    return replace(scores.standings(), other_tests=tests)
