"""Intervals and paired tests of fixed models on the same rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from foldwise.core.predictions import Predictions
from foldwise.inference.allowances import with_disagreements
from foldwise.inference.averages import averaged_evidence
from foldwise.inference.baselines import Baseline, baseline_scores, baselines_for
from foldwise.inference.cells import condensed, reads_cells
from foldwise.inference.elimination import standings_of
from foldwise.inference.estimates import check_method, estimate_of
from foldwise.inference.evidence import Evidence
from foldwise.inference.gathering import evidence_of
from foldwise.inference.options import InferenceOptions
from foldwise.inference.pairs import ON_UNIT_SCORES, choose_test, name_of_test, pair_of
from foldwise.inference.passes import Chunk, Design, Plan, done, run_on, through, together, whole_of
from foldwise.inference.standings import Standings
from foldwise.inference.unit_counts import count_units
from foldwise.inference.unit_scores import tester
from foldwise.inference.units import Units
from foldwise.metrics.metric import Metric
from foldwise.stats.result import TestResult


def on_rows(
    models: Mapping[str, Predictions],
    metrics: Sequence[Metric],
    units: Units | None = None,
    options: InferenceOptions | None = None,
    *,
    baselines: bool = False,
) -> Standings:
    """Of rows in memory. The first metric decides, and by default each row is an independent unit."""
    design = Design.of(list(models.values()), units)
    plan = evaluation(list(models), metrics, design, options or InferenceOptions(), baselines)
    return run_on(plan, design.sample)


def evaluation(
    names: Sequence[str],
    metrics: Sequence[Metric],
    design: Design,
    options: InferenceOptions,
    baselines: bool,
) -> Plan[Standings]:
    """`on_rows` as passes over the rows, which need not fit in memory."""
    deciding = metrics[0]
    check_method(deciding, options.method)
    test = choose_test(deciding, design, options)
    # The jackknife leaves out single rows, so BCa needs them all.
    cells = None
    if any(map(reads_cells, metrics)) and options.method != "bca":
        cells = yield from condensed(design)
    unit_counts = run_on(count_units(cells), cells.sample) if cells else (yield from count_units(design))
    paired = len(names) > 1
    usual = replace(options, test="auto")

    def gathering(metric: Metric, rows: Design) -> Plan[Evidence]:
        tested = paired and (metric is deciding or metric.name in options.also_paired)
        asked = options if metric is deciding else usual
        if rows.units.averaged:
            evidence: Evidence = averaged_evidence(metric, rows, options)
        else:
            evidence = yield from evidence_of(metric, rows, unit_counts, asked, tested)
        if tested and not choose_test(metric, design, asked).startswith("mcnemar"):
            evidence = yield from with_disagreements(evidence)
        return evidence

    def plan_of(metric: Metric) -> Plan[Evidence]:
        if cells and reads_cells(metric):
            return done(run_on(gathering(metric, cells), cells.sample))
        return gathering(metric, design)

    plans: list[Plan[object]] = [plan_of(metric) for metric in metrics]
    plans += [baseline_scores(metrics, design, unit_counts.class_weights)] if baselines else []
    outcomes = yield from together(plans)
    evidence = outcomes[: len(metrics)]
    named = test in ON_UNIT_SCORES
    between: Callable[[int, int], TestResult] = partial(
        pair_of, evidence[0], test="paired_t" if named else test, options=options
    )
    if paired and named:
        between = tester(test, deciding, (yield from whole_of(design)), options, between)
    place = {name: model for model, name in enumerate(names)}

    def other_test(own: Evidence, a: str, b: str) -> TestResult:
        return pair_of(own, place[a], place[b], choose_test(own.metric, design, usual), usual)

    standings = standings_of(
        deciding.name,
        deciding.better,
        options.confidence,
        {
            name: {each.metric.name: estimate_of(each, place[name], options) for each in evidence}
            for name in names
        },
        lambda a, b: between(place[a], place[b]),
        name_of_test(test, design),
        baselines=outcomes[-1] if baselines else {},
        bounds=evidence[0].bounds,
        units=design.units,
        other_tests={
            own.metric.name: partial(other_test, own)
            for own in evidence[1:]
            if own.metric.name in options.also_paired
        },
    )
    if not (doubtful := standings.doubtful_baselines()):
        return standings
    rules = {
        rule.name: rule for rule in (yield from baselines_for(metrics, design, unit_counts.class_weights))
    }
    leader = place[standings.order[0]]
    tests = yield from together(
        [_against(rules[name], leader, deciding, design, options) for name in doubtful]
    )
    return replace(
        standings, unbeaten=[n for n, test in zip(doubtful, tests, strict=True) if not standings.clears(test)]
    )


def _against(
    rule: Baseline, model: int, metric: Metric, design: Design, options: InferenceOptions
) -> Plan[TestResult]:
    """The paired test of a model minus a trivial rule."""

    def beside_the_rule(chunk: Chunk) -> Chunk:
        return replace(chunk, models=[chunk.models[model], rule.predict(chunk.models[model])])

    pair = replace(design, sample=beside_the_rule(design.sample))
    usual = replace(options, method="auto", test="bootstrap" if options.test == "bootstrap" else "auto")
    standings = yield from through(
        beside_the_rule, evaluation(["model", "rule"], [metric], pair, usual, False)
    )
    return standings.pairs[0].test
