"""A comparison of rows that are all in memory, which allows thresholds, folds and subgroups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, counted
from foldwise.core.labels import Labels, as_labels
from foldwise.core.notes import Note
from foldwise.inference.designs import design_of
from foldwise.inference.fixed_models import evaluation
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Design, Plan, done, run_on
from foldwise.inference.standings import Standings
from foldwise.inference.unit_scores import unit_scores
from foldwise.metrics import METRICS
from foldwise.metrics.metric import Metric
from foldwise.stats.binomial import binomial_test
from foldwise.stats.fold_tests import LEARNER_TESTS
from foldwise.stats.friedman import cochran_q
from foldwise.stats.mcnemar import McNemar
from foldwise.stats.result import TestResult
from foldwise.stats.ttests import one_sample_t
from foldwise.studies.compare.decisions import decide
from foldwise.studies.compare.folds import check_folds, scores_by_fold
from foldwise.studies.compare.options import Columns, CompareOptions, interpret
from foldwise.studies.compare.result import Comparison
from foldwise.studies.compare.subgroups import by_subgroup, check_subgroups
from foldwise.studies.span_report import SpanReport

_OMNIBUS_ROWS = 1_000_000


def compare_columns(columns: Columns, options: CompareOptions) -> Comparison:
    meaning = interpret(columns, options)
    names = list(meaning.names)
    models, metrics, notes = meaning.read(columns), meaning.metrics, meaning.reading.notes
    columns.check_aligned()
    design = design_of(models, metrics[0], columns.of_rows)
    if design.units.averaged and meaning.goal:
        raise InputError("A threshold cannot be chosen for a mean over runs or tasks; give it as a number.")
    notes += design.units.notes()
    by = None if columns.by is None else as_labels(columns.by, "the subgroups")
    folds = None if columns.folds is None else as_labels(columns.folds, "the folds")
    if by:
        check_subgroups(len(by.classes))
    if folds:
        check_folds(design, folds)
    elif options.inference.test in LEARNER_TESTS:
        raise InputError(
            f"The test {options.inference.test} is for out-of-fold predictions; say which fold each row is in."
        )
    # Before any row is left out, so that a faulty tag is named by its own sentence.
    spans = SpanReport.of(dict(zip(names, models, strict=True)), metrics)
    if (informative := models[0].informative()) is not None:
        kept = np.flatnonzero(informative)
        design, by, folds = design.subset(kept), _taken(by, kept), _taken(folds, kept)
        if (weights := models[0].weights) is not None and not weights.all():
            notes.append(
                f"Left out: {counted(int((weights == 0).sum()), metrics[0].input.unit)} of weight 0."
            )
    thresholds = {}
    if meaning.goal:
        fold_codes = folds.codes if folds else None
        decisions = decide(design, meaning.goal, options.costs, fold_codes, options.inference.seed)
        design = replace(design, sample=decisions.labelled)
        thresholds = {names[place]: chosen for place, chosen in decisions.thresholds.items()}
        notes += decisions.notes
    notes += [note for metric in metrics for rows in design.sample.models for note in metric.remarks(rows)]

    result = _compared(names, metrics, design, folds, options)
    result.thresholds, result.spans, result.unit = thresholds, spans, metrics[0].input.unit
    result.own_notes[:0] = notes
    if by:

        def plan_of(own: Design, rows: Column) -> Plan[Standings]:
            if folds:
                return done(_compared(names, metrics, own, _taken(folds, rows), options).standings)
            return evaluation(names, metrics, own, options.inference, baselines=True)

        marked = replace(design, sample=replace(design.sample, subgroups=by.codes))
        found = run_on(by_subgroup(marked, plan_of), marked.sample)
        result.subgroups = {str(by.classes[code]): own for code, own in found.items()}
    if len(names) > 2 and isinstance(result.pairs[0].test, McNemar) and design.rows <= _OMNIBUS_ROWS:
        successes = unit_scores(metrics[0], design.sample)
        result.omnibus = cochran_q((successes > successes.min()).T, confidence=options.inference.confidence)
    if options.target_error is not None:
        result.target_tests = _against_target(names, design, folds, options.target_error, options.inference)
    return result


def _taken(labels: Labels | None, rows: Column) -> Labels | None:
    return labels and labels.take(rows)


def _compared(
    names: Sequence[str],
    metrics: Sequence[Metric],
    design: Design,
    folds: Labels | None,
    options: CompareOptions,
) -> Comparison:
    of_rows = replace(options.inference, test="auto") if folds else options.inference
    pooled = run_on(evaluation(names, metrics, design, of_rows, baselines=True), design.sample)
    if folds is None:
        # Curves of all the rows together would not be those that the values are means of.
        return Comparison(pooled, options, design, None if design.units.averaged else lambda: design.sample)
    scores = scores_by_fold(names, metrics, design, folds, options.inference)
    result = Comparison(
        scores.standings(), options, design, lambda: design.sample, pooled=pooled, folds=scores
    )
    result.fold_names = [str(name) for name in folds.classes]
    means = f"Values are means over the {len(folds.classes):,} folds, with intervals that allow for shared training rows."
    result.own_notes = scores.notes() if scores.deciding.pooled else [Note(means, "method"), *scores.notes()]
    if (sizes := folds.counts()).max() > 3 * sizes.min() and not scores.deciding.pooled:
        pooled_best = f"; over the pooled rows, {pooled.best} leads" if pooled.best != result.best else ""
        result.own_notes.append(
            f"The folds hold from {sizes.min():,} to {sizes.max():,} rows but count equally{pooled_best}."
        )
    return result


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
