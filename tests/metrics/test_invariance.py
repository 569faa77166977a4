"""What must hold for every metric. A new one is picked up from the registry."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from foldwise.inference.fixed_models import on_rows
from foldwise.inference.options import InferenceOptions
from foldwise.inference.units import units_of
from foldwise.metrics import METRICS, Costs, find_metric
from foldwise.metrics.cost import with_costs
from foldwise.metrics.tally import Additive
from foldwise.stats.draws import UnitDraws

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = 120
OF_ROWS = [name for name, metric in METRICS.items() if metric.reads is None]


def sample(metric, classes, seed, rows=ROWS):
    """Rounded, so that there are ties."""
    rng = np.random.default_rng(seed)
    if metric.needs == "values":
        truth = np.round(5 + rng.normal(size=rows), 1)
        return truth, np.round(truth + rng.normal(size=rows), 1)
    truth = rng.permutation(np.arange(rows) % classes)
    chances = rng.integers(1, 8, (rows, classes)) + 4.0 * np.eye(classes)[truth]
    chances /= chances.sum(1, keepdims=True)
    if metric.needs == "labels":
        return truth, chances.argmax(1)
    return truth, chances[:, 1] if classes == 2 else chances


def problems():
    for name in OF_ROWS:
        metric = with_costs(
            find_metric("net_benefit:0.4" if name == "net_benefit" else name),
            Costs.of({(0, 1): 2, (1, 0): 5}),
        )
        binary_only = metric.needs_positive or metric.needs == "values"
        for classes in (2,) if binary_only else (3,) if name == "top_k_accuracy" else (2, 3):
            yield pytest.param(metric, classes, id=f"{name}-{classes}")


every = pytest.mark.parametrize(("metric", "classes"), list(problems()))


@every
def test_row_order_and_container_do_not_matter(metric, classes):
    truth, said = sample(metric, classes, 0)
    order = np.random.default_rng(1).permutation(ROWS)
    value = metric(truth, said)
    assert type(value) is float
    assert metric(truth[order], said[order]) == pytest.approx(value, rel=1e-12)
    for form in (np.ndarray.tolist, pd.Series, pl.Series, pa.array):
        assert metric(form(truth), form(said) if said.ndim == 1 else said.tolist()) == value


@every
def test_label_spelling_does_not_matter(metric, classes):
    truth, said = sample(metric, classes, 2)
    if metric.needs == "values":
        assert metric(truth.astype(object), said) == metric(truth, said)
        return
    names = np.array(["zebra", "Ant", "蜂"][:classes])
    spelt = with_costs(metric, Costs.of({("zebra", "Ant"): 2, ("Ant", "zebra"): 5}))
    more = {"positive": "Ant"} if classes == 2 else {"classes": names.tolist()}
    value = spelt(names[truth], names[said] if metric.needs == "labels" else said, **more)
    assert value == pytest.approx(metric(truth, said), rel=1e-12)


@every
def test_whole_weights_are_repeated_rows_and_their_scale_is_nothing(metric, classes):
    truth, said = sample(metric, classes, 3)
    weights = np.random.default_rng(4).integers(0, 4, ROWS)
    repeated = metric(truth.repeat(weights), said.repeat(weights, axis=0))
    for scale in (1, 0.1, 1e-200, 1e200):
        assert metric(truth, said, weights=weights * scale) == pytest.approx(repeated, rel=1e-11)


@every
def test_a_replicate_is_the_measure_of_the_drawn_rows(metric, classes):
    weights = np.random.default_rng(5).random(ROWS) + 0.1
    rows = metric.read(*sample(metric, classes, 5), weights=weights)
    for strata in ([ROWS], []):
        batch, units = UnitDraws(3, 0, strata).batches()[0](), np.arange(ROWS)
        counts = batch.counts(units).copy()
        direct = [metric.score(replace(rows, weights=weights * drawn).take(drawn > 0)) for drawn in counts.T]
        assert metric.resampler(rows, units)(batch) == pytest.approx(direct, rel=1e-10)


@every
def test_large_inputs_are_their_parts_repeated(metric, classes):
    """Past the sizes of a block and of a tile, where chunks have to merge."""
    truth, said = sample(metric, classes, 6)
    many = np.tile(np.arange(ROWS), 600)
    assert metric(truth[many], said[many]) == pytest.approx(metric(truth, said), rel=1e-10)


@every
def test_chunks_merge_and_influence_is_the_derivative(metric, classes):
    tally, options = metric.tally, metric.options
    rows = replace(metric.read(*sample(metric, classes, 7), weights=np.ones(ROWS)), origin=1.0)
    if not isinstance(tally, Additive):
        halves = [
            next(iter(tally.contests(rows.take(part)))).steps() for part in (slice(50), slice(50, None))
        ]
        whole = next(iter(tally.contests(rows))).steps()
        places = np.searchsorted(-whole.scores, -np.concatenate([half.scores for half in halves]))
        merged = np.bincount(places, np.concatenate([half.positives for half in halves]))
        assert merged.tolist() == whole.positives.tolist()
        return
    totals = tally.totals(rows.take(slice(50)), options) + tally.totals(rows.take(slice(50, None)), options)
    assert float(tally.apply(metric.formula, totals, rows, options)) == pytest.approx(
        metric.score(rows), rel=1e-12
    )
    influence = tally.per_row(rows, tally.gradient(metric.formula, totals, rows, options), options)
    nudged = metric.score(replace(rows, weights=1 + 1e-6 * (np.arange(ROWS) == 9)))
    assert (nudged - metric.score(rows)) / 1e-6 == pytest.approx(influence[9], rel=1e-3, abs=1e-8)


@every
def test_the_interval_holds_the_value_stays_in_range_and_ignores_the_scale_of_weights(metric, classes):
    weights, groups = np.random.default_rng(8).random(ROWS) + 0.5, (np.arange(ROWS) // 3).astype(np.int32)
    found = []
    for scale in (1, 1000):
        models = {
            name: metric.read(
                sample(metric, classes, 9)[0],
                np.roll(sample(metric, classes, 9)[1], shift, 0),
                weights=weights * scale,
            )
            for name, shift in (("a", 0), ("b", 1))
        }
        standings = on_rows(models, [metric], units_of(ROWS, groups), InferenceOptions(resamples=100))
        estimate, (low, high) = standings.models["a"][metric.name], metric.range_on(models["a"])
        assert low <= estimate.low <= estimate.value <= estimate.high <= high
        assert estimate.low < estimate.high
        found.append([estimate.low, estimate.high, standings.pairs[0].test.p])
    assert found[0] == pytest.approx(found[1], rel=1e-6)


@every
def test_identical_models_do_not_differ(metric, classes):
    rows = metric.read(*sample(metric, classes, 10))
    standings = on_rows({"a": rows, "b": rows}, [metric], options=InferenceOptions(resamples=50))
    assert (standings.pairs[0].test.p, standings.tied) == (1, ["a", "b"])


def test_a_measure_travels_to_another_process_with_its_options():
    copy = pickle.loads(pickle.dumps(find_metric("fbeta:2")))
    assert (copy.name, copy([1, 1, 0], [1, 0, 0])) == ("fbeta(beta=2)", pytest.approx(5 / 9))
