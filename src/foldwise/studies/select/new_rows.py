"""A file of new rows, read as its columns were typed in training, and the predictions for it as CSV."""

from collections.abc import Collection
from os import PathLike

import polars as pl

from foldwise.core.errors import InputError, listed
from foldwise.experiment.failure import Failure
from foldwise.experiment.saved_model import Model
from foldwise.files.numbers import without_missing
from foldwise.files.source import Location
from foldwise.files.table import Table, read_table
from foldwise.studies.select import saved_model

# What a spreadsheet would run as a formula. A number, or a sign on its own, is harmless.
_FORMULA = r"^\s*[=+\-@\t\r]."


def _as_trained(table: Table, name: str, model: Model) -> pl.Series:
    if model.columns[name] == "number":
        return table.numbers(name, missing_ok=True)
    if model.columns[name] == "date":
        return table.feature(name)
    text = table.text(name)
    if name not in model.spellings:
        return without_missing(text)
    return text.replace_strict(model.spellings[name], default=None).fill_null(without_missing(text))


def predictions_for(
    run: str | PathLike[str], file: Location, keep: Collection[str], trust: Collection[str], encoding: str
) -> pl.DataFrame:
    model = saved_model(run, trust)
    table = read_table(file, columns=[*model.columns, *keep], encoding=encoding)
    if model.columns:
        X = pl.DataFrame([_as_trained(table, name, model).alias(name) for name in model.columns])
    else:
        X = table.features(keep).to_numpy()  # type: ignore[assignment]
    try:
        predictions = model.predict_frame(X)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{model.learner} cannot predict {table.title}. {Failure.of(error).error}"
        ) from error
    copied = {column.name: column for column in map(table.text, keep)}
    if clashes := [name for name in copied if name in predictions.columns]:
        raise InputError(f"The output has its own {listed(clashes)}, so that column cannot be kept.")
    return pl.DataFrame([*copied.values(), *predictions])


def _inert(text: pl.Series) -> pl.Series:
    runs = text.str.contains(_FORMULA) & text.cast(pl.Float64, strict=False).is_null()
    return ("'" + text).zip_with(runs.fill_null(False), text).alias(text.name)


def as_csv(frame: pl.DataFrame) -> str:
    frame = pl.DataFrame([_inert(column) if column.dtype == pl.String else column for column in frame])
    frame.columns = _inert(pl.Series(frame.columns)).to_list()
    return frame.write_csv()
