"""Intervals and paired tests of fixed models on the same rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from foldwise.core.arrays import Codes
from foldwise.core.predictions import Predictions
from foldwise.inference.baselines import baselines_of
from foldwise.inference.cells import condensed, reads_cells
from foldwise.inference.estimates import check_method, estimate_of
from foldwise.inference.evidence import Evidence, evidence_of
from foldwise.inference.options import InferenceOptions
from foldwise.inference.pairs import ON_UNIT_SCORES, choose_test, name_of_test, pair_of
from foldwise.inference.passes import Chunk, Design, Plan, done, run_on, together, whole_of
from foldwise.inference.standings import Standings, all_pairs
from foldwise.inference.unit_counts import count_units
from foldwise.inference.unit_scores import tester
from foldwise.metrics.metric import Metric
from foldwise.stats.result import TestResult


def evaluate(
    models: Mapping[str, Predictions],
    metrics: Sequence[Metric],
    settings: InferenceOptions | None = None,
    *,
    groups: Codes | None = None,
    baselines: bool = False,
) -> Standings:
    """The first metric decides. Each row is an independent unit, unless `groups` (codes from 0) are."""
    whole = Chunk(list(models.values()), groups)
    return run_on(
        evaluation(list(models), metrics, Design.of(whole), settings or InferenceOptions(), baselines), whole
    )


def evaluation(
    names: Sequence[str],
    metrics: Sequence[Metric],
    design: Design,
    settings: InferenceOptions,
    baselines: bool,
) -> Plan[Standings]:
    deciding = metrics[0]
    check_method(deciding, settings.method)
    test = choose_test(deciding, design, settings)
    # The jackknife leaves out single rows, so BCa needs them all.
    cells = (
        (yield from condensed(design))
        if any(map(reads_cells, metrics)) and settings.method != "bca"
        else None
    )
    unit_counts = run_on(count_units(cells), cells.sample) if cells else (yield from count_units(design))
    paired = len(names) > 1

    def gathering(metric: Metric) -> Plan[Evidence]:
        asked = (settings, paired) if metric is deciding else (replace(settings, test="auto"), False)
        if cells and reads_cells(metric):
            return done(run_on(evidence_of(metric, cells, unit_counts, *asked), cells.sample))
        return evidence_of(metric, design, unit_counts, *asked)

    plans: list[Plan[object]] = [gathering(metric) for metric in metrics]
    plans += [baselines_of(metrics, design, unit_counts)] if baselines else []
    outcomes = yield from together(plans)
    evidence = outcomes[: len(metrics)]
    named = test in ON_UNIT_SCORES
    between: Callable[[int, int], TestResult] = partial(
        pair_of, evidence[0], test="paired_t" if named else test, settings=settings
    )
    if paired and named:
        between = tester(test, deciding, (yield from whole_of(design)), settings, between)
    place = {name: model for model, name in enumerate(names)}
    return Standings(
        deciding.name,
        deciding.better,
        settings.confidence,
        {
            name: {each.metric.name: estimate_of(each, place[name], settings) for each in evidence}
            for name in names
        },
        all_pairs(names, lambda a, b: between(place[a], place[b])),
        name_of_test(test, design),
        outcomes[-1] if baselines else {},
    )
