"""The public function."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

from foldwise.core.arrays import Column, Label
from foldwise.core.errors import InputError, NeedsAllRows, RowError
from foldwise.core.inputs import library_of, named_columns
from foldwise.inference.options import InferenceOptions
from foldwise.metrics import Costs, MetricLike
from foldwise.studies.compare.criteria import GateCriteria
from foldwise.studies.compare.options import Columns, CompareOptions

if TYPE_CHECKING:
    from foldwise.studies.compare.result import Comparison


def compare(
    y: Column | None = None,
    models: Any = None,
    *,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    positive: object = None,
    classes: Sequence[Label] | None = None,
    weights: Column | None = None,
    groups: Column | None = None,
    by: Column | None = None,
    bins: int | None = None,
    folds: Column | None = None,
    time: Column | None = None,
    runs: Column | None = None,
    macro: Column | None = None,
    samples: Column | None = None,
    threshold: float | str | Mapping[str, float | str] | None = None,
    cost: Any = None,
    baseline: str | None = None,
    margin: float | str | Mapping[str, float] | None = None,
    require: str | Sequence[str] | None = None,
    target_error: float | None = None,
    better: str | None = None,
    scheme: str | None = None,
    method: str = "auto",
    test: str = "auto",
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
    scheduler: str | None = None,
    data: Any = None,
    id: Column | None = None,
    model_column: str | None = None,
    value: str | None = None,
    where: Mapping[str, Any] | Sequence[str] | str | None = None,
    missing: str = "refuse",
    names: Sequence[str] = (),
    encoding: str = "utf-8",
    stream: bool = False,
) -> "Comparison":
    """Score fixed models on the same rows, with intervals and paired tests.

    Args:
        y: The truth; or None, with `better`, if the models' columns are already scores per item.
        models: A dict or data frame of predictions by name: labels, scores, scores per class, or numbers.
        metric: One metric or several, of which the first decides; by default, those that suit the predictions.
        positive: The positive class, unless the labels are a pair such as 0/1 or no/yes.
        classes: The class of each column of a probability matrix, if not in sorted order.
        weights: Sampling weights.
        groups: Rows that share a group are not independent.
        by: Also give every figure for each subgroup in this column, or in each column of a dict or data frame.
        bins: Cut numbers in `by` into this many ranges, or with 0 never; by default into 5, past 20 values.
        folds: The fold of each out-of-fold prediction; scores and tests are then over folds.
        time: Each row's moment, as a number or a date, where errors are correlated along a series.
        runs: Each row's training run, such as its seed. Runs are crossed with the items of `id` or `groups`.
        macro: Each row's task. A metric is then the mean over the tasks, which count equally.
        samples: Each row's try of its item, which `id` or `groups` gives. It allows metrics such as "pass@3".
        threshold: Scores at or above it are positive. Or a goal: "cost", "youden", "f1", "recall>=0.9".
            Or one of these for each model, in a dict.
        cost: Such as "fn=5,fp=1", {(true, predicted): cost}, or a matrix.
        baseline: Judge the other models against this one, in `result.gate`.
        margin: The largest loss against the baseline that does not matter: in the first metric, or by metric.
        require: Floors or ceilings that each challenger's interval must clear, such as "recall>=0.9".
        target_error: Test each model's error rate against this.
        better: "higher" or "lower", for scores per item.
        scheme: For tagged sentences: "conlleval" (the default), or strict "IOB2", "IOBES" or "BILOU".
        method: Of the intervals: "auto", "bootstrap", "bca", "wilson", "clopper_pearson", "delong" or "t".
        test: Of the pairs, if not the one that suits the metric and the design.
        resamples: Bootstrap replicates.
        confidence: The level of the intervals; tests use 1 minus this.
        seed: Decides every random choice.
        scheduler: The address of a Dask scheduler, for a streamed file or a Dask data frame.
        data: A path or a data frame; or one for each model, in a list of paths or a dict by name. The truth,
            the models and the other columns are then given by name. The remaining options go with it.
        id: The column, or columns, that pair rows across models. Without `data`, the ids for `changes()`.
        model_column: In a long table, the column that names each row's model.
        value: In a long table or in each model's file, the prediction or score; "a.b" for a nested field.
        where: Use only the rows with these values, as in {"split": "test"} or "split=test".
        missing: "drop" leaves out, for all models, the rows that lack a value or that some model lacks.
        names: For a CoNLL file, names for its last columns.
        encoding: Of a text file.
        stream: Read the file in parts, as is done anyway when it is large.

    Returns:
        Each model's scores, each pair's difference, and the verdict.

    >>> table = {"y": [1, 0, 1, 1, 0, 0] * 20, "old": [1, 0, 0, 1, 1, 0] * 20, "new": [1, 0, 1, 1, 1, 0] * 20}
    >>> result = fw.compare("y", ["old", "new"], data=table)
    >>> result.best, round(result.models["new"]["accuracy"].value, 4)
    ('new', 0.8333)
    >>> fw.compare(table["y"], {"old": table["old"], "new": table["new"]}).best
    'new'
    """
    options = CompareOptions(
        InferenceOptions(method, test, resamples, seed, confidence),
        metrics=list(metric) if isinstance(metric, list | tuple) else [] if metric is None else [metric],  # type: ignore[list-item]
        positive=positive,
        classes=classes,
        threshold=threshold,
        costs=None if cost is None else Costs.of(cost),
        criteria=GateCriteria.of(baseline, margin, require),
        bins=bins,
        target_error=target_error,
        better=better,
        scheme=scheme,
    )
    of_rows = {"weights": weights, "groups": groups, "by": by, "folds": folds}
    of_rows |= {"time": time, "runs": runs, "macro": macro, "samples": samples}
    notes: Sequence[str] = ()
    ids: Mapping[str, Column] = {}
    if data is not None:
        from foldwise.studies.compare import from_data  # Only this needs Polars loaded.
        from foldwise.studies.roles import tagged
        from foldwise.studies.roles.names import ColumnNames, sources_by_name
        from foldwise.studies.roles.tables import TableOptions

        sources = sources_by_name(data)
        reading = TableOptions.of(where, missing, encoding)
        named = ColumnNames.of(y, models, of_rows, id, model_column, value)
        first = next(iter(sources.values()))
        if tagged.holds_tags(first, {"scheme": scheme, "names": names, "metric": metric}):
            found = tagged.read_predictions(sources, named, reading, names)
        else:
            must_stream = stream or scheduler is not None
            if from_data.streams(sources, named, options, asked=must_stream):
                from foldwise.studies.compare.from_parts import compare_in_parts

                with nullcontext() if must_stream else suppress(NeedsAllRows):
                    return compare_in_parts(sources, named, reading, options, scheduler)
            found, options = from_data.read_whole(sources, named, reading, options)
        y, models, notes, ids = found.truth, found.outputs, found.notes, found.ids
        of_rows = found.by_keyword()
    elif (
        isinstance(y, str)
        or models is None
        or isinstance(id, str)
        or model_column
        or value
        or where
        or missing != "refuse"
    ):
        raise InputError(
            "Give the truth and the models as columns, or give data= and the names of its columns."
        )
    elif id is not None:
        ids = {"id": id}
        if runs is not None or samples is not None:
            of_rows["items"] = id
    if library_of(models) == "dask":
        models = {name: models[name] for name in models.columns}
    columns = Columns(y, named_columns(models, "the models"), **of_rows)
    if library_of(y) == "dask":
        from foldwise.studies.compare.streamed import compare_parts, parts_of_dask

        return compare_parts(parts_of_dask(columns), options, scheduler)
    if scheduler is not None:
        raise InputError(
            "A scheduler is for a file or a Dask data frame; these columns are already in memory."
        )
    # Imported late, so that it loads while a file is read.
    from foldwise.studies.compare.in_memory import compare_columns

    try:
        result = compare_columns(columns, options, ids)
    except RowError as error:
        if data is None or found.place is None:
            raise
        raise InputError(f"{error.before} in {found.place(error.row)}. {error.after}".rstrip()) from None
    result.own_notes[:0] = notes
    return result
