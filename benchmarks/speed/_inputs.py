"""Seeded inputs, in each form that users bring them."""

import numpy as np
import pandas as pd
import polars as pl

FORMS = {"NumPy": np.asarray, "lists": np.ndarray.tolist, "pandas": pd.Series, "Polars": pl.Series}


def rows_label(rows):
    return (
        f"{rows // 10**6}M rows"
        if rows >= 10**6
        else f"{rows // 1000}k rows"
        if rows > 1000
        else f"{rows:,} rows"
    )


def binary(rows, share=0.5, seed=0):
    """The truth, and two models' probabilities."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < share).astype(np.int64)
    common = rng.standard_normal(rows)
    return truth, *(
        1 / (1 + np.exp(0.5 - truth - 0.7 * common - noise * rng.standard_normal(rows)))
        for noise in (0.7, 0.8)
    )


def labels(rows, classes, seed=0):
    """The truth, and labels that are right for about 80% of it."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=rows)
    return truth, np.where(rng.random(rows) < 0.7, truth, rng.integers(classes, size=rows))


def numbers(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = 10 + rng.standard_normal(rows)
    return truth, truth + 0.5 * rng.standard_normal(rows)


def weights(rows):
    return np.random.default_rng(1).random(rows) + 0.5
