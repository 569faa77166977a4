"""How many independent tests the pairs among some models are worth, when their errors are correlated."""

import math
from functools import lru_cache

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.stats.tails import t_below

# Enough draws for this many to fall in the tail, within these limits.
_IN_THE_TAIL, _FEWEST_DRAWS, _MOST_DRAWS = 400, 8_192, 65_536


@lru_cache(maxsize=4)
def _normals(models: int, draws: int) -> Array:
    # A fixed stream, since this is a numerical integral and no part of the experiment.
    return np.random.default_rng(0).standard_normal((models, draws), np.float32)


@lru_cache(maxsize=4)
def _noise_of_errors(draws: int, df: int) -> Array:
    """Estimated standard errors over true ones."""
    return np.sqrt(np.random.default_rng(1).chisquare(df, draws) / df).astype(np.float32)


class EqualModels:
    """Draws of the scores of models that are all equally good, from the standard error of each pair's difference.

    Standard errors are distances between the models, so classical scaling gives the scores' joint distribution.
    """

    def __init__(self, errors: Floats) -> None:
        self.scale = float(errors.max()) or 1.0
        squares = (errors / self.scale) ** 2
        centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
        variances, axes = np.linalg.eigh(-centred / 2)
        # The symmetric root does not depend on the signs that the solver gives to the axes.
        self._places = (axes * np.sqrt(variances.clip(min=0))) @ axes.T

    def _drawn(self, draws: int) -> Array:
        # Not a matrix product, for which BLAS would wake threads that cost more than the work.
        return np.einsum("ij,jk->ik", self._places.astype(np.float32), _normals(len(self._places), draws))

    def lead_by_chance(self) -> float:
        """How far the best of them is expected to lie above their mean."""
        return self.scale * float(self._drawn(_FEWEST_DRAWS // 2).max(axis=0).mean())

    def effective_pairs(self, alpha: float = 0.05, df: float = math.inf) -> list[float]:
        """For the first 2, 3, … models: the factor on p that makes the largest of their gaps a test at the level.

        Each pair estimates its own standard error, on `df` degrees of freedom, which makes the pairs less alike.
        """
        draws = int(np.clip(_IN_THE_TAIL / alpha, _FEWEST_DRAWS, _MOST_DRAWS))
        scores = self._drawn(draws)
        beyond = round(alpha * draws)
        noise = _noise_of_errors(draws + len(scores) ** 2, int(min(df, 1e6)))
        windows = np.lib.stride_tricks.sliding_window_view(noise, draws)
        largest, factors = np.zeros(draws, np.float32), [1.0]
        for model in range(1, len(scores)):
            errors = np.linalg.norm(self._places[:model] - self._places[model], axis=1)
            gaps = np.abs(scores[:model] - scores[model])
            gaps /= np.maximum(errors, 1e-4).astype(np.float32)[:, None]
            gaps /= windows[model * len(scores) :][:model]
            np.maximum(largest, gaps.max(axis=0), out=largest)
            if model > 1:
                critical = np.partition(largest, -beyond)[-beyond] if beyond >= 20 else math.inf
                pairs = math.comb(model + 1, 2)
                factor = alpha / max(2 * t_below(-critical, df), alpha / pairs)
                factors.append(max(factor, factors[-1]))
        return factors
