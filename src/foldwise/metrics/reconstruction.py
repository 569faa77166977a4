"""How well a reduction fills in cells that it was not shown.

Projecting a held-out row and measuring what is lost always favours more components, because the row helps to
reconstruct itself. Here some columns are hidden in turn and must be filled in from the others
(Bro, Kjeldahl, Smilde and Kiers, 2008), so a component that carries only noise makes the error worse.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats, Indices

# Squares that are subtracted leave this share of themselves as rounding noise.
_ROUNDING = 1e-12


def linear_error(rows: Any, components: Floats, hidden: Sequence[Indices]) -> float:
    """Mean squared error per cell, with each row's scores found by least squares on its visible columns.

    `rows` are centred as the model centres them. Sparse rows stay sparse.
    """
    total = float(rows.multiply(rows).sum() if hasattr(rows, "multiply") else np.vdot(rows, rows))
    projections, gram, error = rows @ components.T, components @ components.T, total
    for columns in hidden if len(components) else ():
        loadings = components[:, columns]
        unseen, unseen_gram = rows[:, columns] @ loadings.T, loadings @ loadings.T
        values, vectors = np.linalg.eigh(gram - unseen_gram)
        # A direction that lies wholly in the hidden columns cannot be estimated, and scores 0.
        known = values > _ROUNDING * gram.diagonal().max()
        scores = (projections - unseen) @ (vectors[:, known] / values[known]) @ vectors[:, known].T
        error += float(np.vdot(scores, scores @ unseen_gram - 2 * unseen))
    return error / (rows.shape[0] * rows.shape[1]) if error > _ROUNDING * total else 0.0


def iterated_error(
    rows: Floats,
    centre: Floats,
    rebuilt: Callable[[Floats], Floats],
    hidden: Sequence[Indices],
    rounds: int = 8,
) -> float:
    """The same for any reduction: hidden cells start at the centre and are rebuilt again and again.

    For a linear reduction this converges to `linear_error`.
    """
    error = 0.0
    for columns in hidden:
        filled = rows.copy()
        filled[:, columns] = centre[columns]
        for _ in range(rounds):
            filled[:, columns] = rebuilt(filled)[:, columns]
        error += float(np.square(filled[:, columns] - rows[:, columns]).sum())
    return error / rows.size
