"""A comparison of rows that are all in memory, which allows thresholds, folds and subgroups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import check_aligned
from foldwise.core.labels import Labels, as_labels
from foldwise.core.notes import Note
from foldwise.inference.chosen_thresholds import ChosenThresholds
from foldwise.inference.designs import design_of, repeated_items
from foldwise.inference.fixed_models import evaluation
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design, Plan, done, run_on
from foldwise.inference.split_scores import SplitScores
from foldwise.inference.standings import Standings
from foldwise.inference.unit_scores import unit_scores
from foldwise.metrics import METRICS
from foldwise.stats.binomial import binomial_test
from foldwise.stats.fold_tests import LEARNER_TESTS
from foldwise.stats.friedman import cochran_q
from foldwise.stats.mcnemar import McNemar
from foldwise.stats.result import TestResult
from foldwise.stats.ttests import one_sample_t
from foldwise.studies.compare.changes import Items
from foldwise.studies.compare.decisions import decide
from foldwise.studies.compare.folds import check_folds, scores_by_fold, standings_of_folds
from foldwise.studies.compare.interpretation import Interpretation, interpret
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.compare.result import Comparison
from foldwise.studies.compare.slices import read_slices, side_by_side
from foldwise.studies.compare.subgroups import by_subgroup
from foldwise.studies.span_report import SpanReport

_OMNIBUS_ROWS = 1_000_000


def compare_columns(
    columns: Columns, options: CompareOptions, ids: Mapping[str, Column] | None = None
) -> Comparison:
    """`ids` identify the rows in a list of those that changed; by default, their index does."""
    meaning = interpret(columns, options)
    names = list(meaning.names)
    models = meaning.read(columns)
    metrics = meaning.metrics
    notes = meaning.reading.notes
    columns.check_aligned()
    check_aligned(
        {"the predictions": models[0].truth, **{f"the {name}": own for name, own in (ids or {}).items()}}
    )
    design = design_of(models, metrics[0], columns.of_rows, columns.by_columns)
    notes += design.units.notes()
    by = read_slices(columns.by_columns, options.bins, notes)
    folds = None if columns.folds is None else as_labels(columns.folds, "the folds")
    if folds:
        check_folds(design, folds)
    elif options.inference.test in LEARNER_TESTS:
        raise InputError(
            f"The test {options.inference.test} is for out-of-fold predictions; say which fold each row is in."
        )
    # Before any row is left out, so that a faulty tag is named by its own sentence.
    spans = SpanReport.of(dict(zip(names, models, strict=True)), metrics)
    kept = None
    if (informative := models[0].informative()) is not None:
        kept = np.flatnonzero(informative)
        design = design.subset(kept)
        folds = _taken(folds, kept)
        by = {name: labels.take(kept) for name, labels in by.items()}
        if (weights := models[0].weights) is not None and not weights.all():
            notes.append(
                f"Left out: {counted(int((weights == 0).sum()), metrics[0].input.unit)} of weight 0."
            )
    decisions = decide(names, design, options)
    design = replace(design, sample=replace(design.sample, models=decisions.models))
    notes += decisions.notes
    notes += [note for metric in metrics for rows in design.sample.models for note in metric.remarks(rows)]

    scoring = _Scoring(meaning, options, decisions.chosen)
    result = scoring.compared(design, folds)
    result.thresholds = decisions.chosen.thresholds if decisions.chosen else {}
    result.spans, result.unit = spans, metrics[0].input.unit
    result.own_notes[:0] = notes
    result.items = Items(len(models[0]), ids or {}, columns.by_columns, kept, repeated_items(columns.of_rows))
    result.subgroups = side_by_side({name: scoring.within(own, design, folds) for name, own in by.items()})
    if len(names) > 2 and isinstance(result.pairs[0].test, McNemar) and design.rows <= _OMNIBUS_ROWS:
        successes = unit_scores(metrics[0], design.sample)
        result.omnibus = cochran_q((successes > successes.min()).T, confidence=options.inference.confidence)
    if options.target_error is not None:
        result.target_tests = _against_target(names, design, folds, options.target_error, options.inference)
    return result


def _taken(labels: Labels | None, rows: Column) -> Labels | None:
    return labels and labels.take(rows)


@dataclass(frozen=True)
class _Scoring:
    """How all the rows are scored, and each subgroup in the same way."""

    meaning: Interpretation
    options: CompareOptions
    chosen: ChosenThresholds | None

    def compared(self, design: Design, folds: Labels | None, rows: Array | slice = slice(None)) -> Comparison:
        names = self.meaning.names
        metrics = self.meaning.metrics
        inference = self.meaning.inference(self.options)

        def honest(standings: Standings) -> Standings:
            return self.chosen.allowed_for(standings, metrics, rows) if self.chosen else standings

        of_rows = replace(inference, test="auto") if folds else inference
        pooled = honest(run_on(evaluation(names, metrics, design, of_rows, baselines=True), design.sample))
        scores = None if folds is None else scores_by_fold(names, metrics, design, folds, inference)
        standings = pooled if scores is None else honest(standings_of_folds(scores, inference.also_paired))
        # Curves of all the rows together would not be those that averaged values are means of.
        load = None if design.units.averaged else lambda: design.sample
        result = Comparison(standings, self.options, design, load, self.meaning.criteria)
        if folds and scores:
            result.pooled, result.folds = pooled, scores
            result.fold_names = [str(name) for name in folds.classes]
            result.own_notes = _notes_on_folds(folds, scores, standings, pooled)
        return result

    def within(self, by: Labels, design: Design, folds: Labels | None) -> dict[str, tuple[int, Standings]]:
        def plan_of(own: Design, rows: Any) -> Plan[Standings]:
            return done(self.compared(own, _taken(folds, rows), rows).standings)

        marked = replace(design, sample=replace(design.sample, subgroups=by.codes))
        found = run_on(by_subgroup(marked, plan_of), marked.sample)
        return {str(by.classes[code]): own for code, own in found.items()}


def _notes_on_folds(folds: Labels, scores: SplitScores, standings: Standings, pooled: Standings) -> list[str]:
    if scores.deciding.pooled:
        return scores.notes()
    means = f"Values are means over the {len(folds.classes):,} folds, with intervals that allow for shared training rows."
    notes = [Note(means, "method"), *scores.notes()]
    if (sizes := folds.counts()).max() > 3 * sizes.min():
        pooled_best = f"; over the pooled rows, {pooled.best} leads" if pooled.best != standings.best else ""
        notes.append(
            f"The folds hold from {sizes.min():,} to {sizes.max():,} rows but count equally{pooled_best}."
        )
    return notes


def _against_target(
    names: Sequence[str], design: Design, folds: Labels | None, target: float, options: InferenceOptions
) -> dict[str, TestResult]:
    whole = design.sample
    if not whole.models[0].has("labels"):
        raise InputError("A target error is a share of wrong labels, so it needs a classification problem.")
    error = METRICS["error"]
    asked: dict[str, Any] = {"alternative": "greater", "confidence": options.confidence}
    if folds and not (scores := scores_by_fold(names, [error], design, folds, options).deciding).pooled:
        share = scores.design.test_share
        return {
            name: one_sample_t(own, target, test_share=share, **asked) for name, own in scores.by_fold.items()
        }
    if not design.plain:
        raise InputError(
            "The binomial test of a target error needs independent rows of equal weight; read the interval instead."
        )
    # The z approximation is the test that Wilson's interval inverts.
    asked["method"] = "z" if options.method == "wilson" else "exact"
    counts = (round(error.score(model) * len(whole)) for model in whole.models)
    return {
        name: binomial_test(count, len(whole), target, **asked)
        for name, count in zip(names, counts, strict=True)
    }
