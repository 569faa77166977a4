"""A run's stored predictions, as the engine takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from foldwise.core.errors import InputError
from foldwise.experiment.failure import Failure
from foldwise.experiment.fits import Fits
from foldwise.inference.elimination import preferring
from foldwise.inference.split_design import SplitDesign
from foldwise.inference.split_scores import SplitScores
from foldwise.inference.standings import Standings
from foldwise.metrics import Metric
from foldwise.splits import HalfSplits, parse_scheme
from foldwise.studies.select.run import Run


def sorted_out(run: Run, metric: Metric) -> tuple[dict[str, Fits], dict[str, str]]:
    """The predictions of the learners that this metric can judge, and the others' errors."""
    judged, failed = {}, {}
    for name, outcome in run.outcomes.items():
        if isinstance(outcome, Failure):
            failed[name] = outcome.error
        elif outcome.predictions.has(metric.needs):
            weights = None if run.weights is None else run.weights[outcome.row]
            judged[name] = replace(outcome, predictions=replace(outcome.predictions, weights=weights))
        else:
            failed[name] = f"It gives no {metric.needs}, which {metric.name} needs."
    if not judged:
        errors = " ".join(f"{name}: {error.rstrip('.')}." for name, error in list(failed.items())[:5])
        raise InputError(f"Every learner failed. {errors}")
    return judged, failed


def scores_of(run: Run, learners: Mapping[str, Fits], metrics: Sequence[Metric]) -> SplitScores:
    """The further fits of some designs, to halves of the data or to all of it, are not among the splits."""
    splits = run.design["repeats"] * run.design["folds"]
    test_share = run.design["test_share"]
    halves = {}
    if run.design["kind"] == "halves":
        scheme = parse_scheme(run.design["name"])
        assert isinstance(scheme, HalfSplits)
        tested = next(iter(learners.values())).edges[1]
        splits, test_share = scheme.repeats, tested / (run.design["rows"] - tested)
        for name, fits in learners.items() if run.test == "conservative_z" else ():
            halves[name] = scheme.arrange(list(map(metrics[0].score, fits.by_split)))[1]
    design = SplitDesign(
        splits=splits,
        folds=run.design["folds"],
        test_share=test_share,
        units=run.units,
        confidence=run.confidence,
        test=run.test,
        rope=run.rope,
        seed=run.seed,
    )
    outer = {name: fits.between(0, splits) for name, fits in learners.items()}
    return SplitScores.from_predictions(outer, metrics, design, run.groups, halves)


def led_by_blend(standings: Standings, blend: str | None) -> Standings:
    """Where no learner is clearly ahead of the others, or of the blend, the blend is the safest choice."""
    if blend is None or blend not in standings.tied or len(standings.tied) < 3:
        return standings
    led = preferring(standings, blend)
    ahead = standings.order[: standings.order.index(blend)]
    return led if set(ahead) <= set(led.tied) else standings
