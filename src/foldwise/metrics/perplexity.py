"""Perplexity by document completion (Wallach, Murray, Salakhutdinov and Mimno, 2009)."""

import math
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.estimate import Undefined
from foldwise.core.threads import blocks


def halves(counts: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """Sparse word counts with each token dealt at random to a shown half or a hidden half."""
    shown = counts.copy()
    shown.data = rng.binomial(counts.data.astype(np.int64), 0.5).astype(counts.dtype)
    shown.eliminate_zeros()
    return shown, counts - shown


def perplexity(hidden: Any, mixtures: Floats, topics: Floats) -> float:
    """exp of the mean surprise at the hidden tokens. `mixtures` is documents × topics, `topics` topics × words."""
    cells = hidden.tocoo()
    if not cells.nnz:
        return Undefined("the held-out documents have no words to predict")
    mixtures = mixtures / mixtures.sum(1, keepdims=True)
    by_word = (topics / topics.sum(1, keepdims=True)).T
    surprise = 0.0
    for part in blocks(cells.nnz, 1 << 16):
        chances = np.einsum("ij,ij->i", mixtures[cells.row[part]], by_word[cells.col[part]])
        if not (chances > 0).all():
            return Undefined("the model gives no probability to a word that occurs")
        surprise -= float(cells.data[part] @ np.log(chances))
    return math.exp(surprise / cells.data.sum())
