"""`predict`. A file of new rows is read as its columns were typed in training."""

from collections.abc import Collection
from os import PathLike
from typing import Any, Literal, overload

import polars as pl

from foldwise.core.arrays import Array
from foldwise.core.errors import InputError, listed
from foldwise.core.number_text import without_missing
from foldwise.experiment.failure import Failure
from foldwise.experiment.saved_model import FinalModel
from foldwise.files.conll import read_conll
from foldwise.files.table import Table, read_table
from foldwise.studies.roles.tables import column_names, is_path
from foldwise.studies.select.final import saved_model
from foldwise.studies.select.result import Selection

Run = str | PathLike[str] | Selection


def _as_trained(table: Table, name: str, model: FinalModel) -> pl.Series:
    if model.columns[name] == "number":
        return table.numbers(name, missing_ok=True)
    if model.columns[name] == "date":
        return table.feature(name)
    text = table.text(name)
    if name not in model.spellings:
        return without_missing(text)
    return text.replace_strict(model.spellings[name], default=None).fill_null(without_missing(text))


@overload
def predict(
    run: Run,
    X: Any,
    *,
    trust: Collection[str] = (),
    encoding: str = "utf-8",
    as_frame: Literal[False] = False,
) -> Array: ...
@overload
def predict(
    run: Run,
    X: Any,
    *,
    trust: Collection[str] = (),
    encoding: str = "utf-8",
    as_frame: Literal[True],
    keep: Collection[str] = (),
) -> pl.DataFrame: ...
def predict(
    run: Run,
    X: Any,
    *,
    trust: Collection[str] = (),
    encoding: str = "utf-8",
    as_frame: bool = False,
    keep: Collection[str] = (),
) -> Array | pl.DataFrame:
    """The winner's prediction for each new row.

    Args:
        run: A run folder, or a result of `select`.
        X: The new rows, or the path of a file that holds them. For a tagger: sentences, or a CoNLL file.
        trust: Types from outside scikit-learn that the saved model may hold.
        encoding: Of a text file.
        as_frame: Return a Polars frame, which also has the probability of each class.
        keep: With `as_frame`, columns to copy to it, such as an id.

    Returns:
        The predictions, in the order of the rows.

    >>> result = fw.select({"x": [1.5, 2.5, 3.5, 4.5]}, [3.5, 5.5, 7.5, 9.5], ["linear"], splits=2, jobs=1)
    >>> fw.predict(result, {"x": [10.0]}).round(2)
    array([20.5])
    """
    model = run.model if isinstance(run, Selection) else saved_model(run, trust)
    keep = column_names(keep, "keep")
    if keep and not as_frame:
        raise InputError("keep= copies columns to a frame, so it needs as_frame=True.")
    if not is_path(X) and not keep:
        return model.predict_frame(X) if as_frame else model.predict(X)
    if model.container == "sentences":
        if not is_path(X):
            raise InputError("keep= is for the columns of a table or a file; these are sentences.")
        file = read_conll(X, encoding=encoding, tagged=False)
        if not as_frame:
            return model.predict(file.words())
        predictions = model.predict_frame(file.words())
        copied = {file.names[column]: file.cells[column] for column in map(file.find, keep)}
    else:
        table = read_table(X, columns=[*model.columns, *keep], encoding=encoding, empty_rows=True)
        predictions = _predictions(model, table, X, keep)
        if not as_frame:
            return predictions["prediction"].to_numpy()
        copied = {column.name: column for column in map(table.text, keep)}
    if clashes := [name for name in copied if name in predictions.columns]:
        raise InputError(f"The output has its own {listed(clashes)}, so that column cannot be kept.")
    return pl.DataFrame(copied | predictions.to_dict())


def _predictions(model: FinalModel, table: Table, X: Any, keep: Collection[str]) -> pl.DataFrame:
    if not model.columns:
        X = table.features(keep).to_numpy()
    elif is_path(X):
        X = pl.DataFrame([_as_trained(table, name, model).alias(name) for name in model.columns])
    try:
        return model.predict_frame(X)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{model.learner} cannot predict {table.title}. {Failure.of(error).error}"
        ) from error
