"""An estimator, and the settings of it that are worth trying."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from sklearn.model_selection import ParameterGrid, ParameterSampler

from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.inputs import check_count
from foldwise.core.limits import check_limit
from foldwise.core.seeds import derived_seed
from foldwise.learners.boosters import booster_library, unfitted, unlisted_parameters
from foldwise.learners.seeding import make_repeatable

Setting = Mapping[str, Any]
Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]

MOST_SETTINGS = 100_000
_RISING = """C gamma degree depth max_depth max_leaf_nodes num_leaves max_iter iterations n_estimators n_components
    learning_rate"""
_FALLING = """alpha ccp_alpha n_neighbors min_samples_leaf min_samples_split min_child_samples min_child_weight
    var_smoothing l2_regularization l2_leaf_reg reg_alpha reg_lambda"""
# +1 where a larger value makes a model more flexible, −1 where it makes it simpler.
FLEXIBILITY = dict.fromkeys(_RISING.split(), 1) | dict.fromkeys(_FALLING.split(), -1)


@dataclass(frozen=True)
class Learner:
    """An estimator and the hyperparameters to try. `select` tunes them inside every training set.

    Args:
        estimator: Anything with scikit-learn's `fit` and `get_params`. Only copies of it are fitted.
        grid: As for GridSearchCV: a dict of lists of values by hyperparameter, or a list of such dicts.
        trials: Draw this many settings at random instead of trying all. A value may then be a SciPy
            distribution.

    >>> from sklearn.linear_model import Ridge
    >>> fw.Learner(Ridge(), grid={"alpha": [0.1, 1]}).settings()
    [{'alpha': 0.1}, {'alpha': 1}]
    """

    estimator: Any
    grid: Grid | None = None
    trials: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type):
            raise InputError(f"Expected an estimator, not its class: write {self.estimator.__name__}().")
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "get_params")):
            raise InputError(
                f"Expected an estimator with fit and get_params; got a {type(self.estimator).__name__}."
            )
        if self.trials is not None:
            check_limit(check_count(self.trials, "trials"), MOST_SETTINGS, "trials")
        for grid in _grids(self.grid):
            self._check(grid)

    def _check(self, grid: Mapping[str, Any]) -> None:
        if not isinstance(grid, Mapping):
            raise InputError(f"Expected a dict of lists for the grid; got a {type(grid).__name__}.")
        known = _parameter_names(self.estimator)
        for name, values in grid.items():
            # A grid may swap a step, and with it the step's parameters.
            swapped = any(name.startswith(f"{other}__") for other in grid)
            if name not in known and not swapped and not _takes_any_parameter(self.estimator, name):
                raise unknown("parameter", name, known)
            if hasattr(values, "rvs"):
                if self.trials is None:
                    raise InputError(f"{quoted(name)} is a distribution, so say how many trials to draw.")
            elif isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
                raise InputError(f"Expected a list of values for {quoted(name)}; got {quoted(values)}.")

    def parameter(self, name: str) -> str:
        """The full name of a parameter that may be given without its step: "C" for "model__C"."""
        known = _parameter_names(self.estimator)
        matches = [full for full in known if full == name] or [f for f in known if f.endswith(f"__{name}")]
        if not matches:
            # A pipeline's own parameters are plumbing, and its model's matter most.
            steps = [f"{step}__" for step, _ in reversed(getattr(self.estimator, "steps", []))] or [""]
            offered = [short_name(full) for step in steps for full in known if full.startswith(step)]
            raise unknown("parameter", name, dict.fromkeys(offered))
        # Of several, the last step's own comes first.
        return min(reversed(matches), key=lambda full: full.count("__"))

    def settings(self, seed: int = 0) -> list[Setting]:
        """Every setting to try, in scikit-learn's order; one empty setting if there is no grid."""
        grids = [dict(grid) for grid in _grids(self.grid)]
        if not grids:
            return [{}]
        size = sum(math.prod(math.inf if hasattr(v, "rvs") else len(v) for v in g.values()) for g in grids)
        if self.trials is not None and self.trials < size:
            return list(ParameterSampler(grids, self.trials, random_state=derived_seed(seed, "search")))
        check_limit(int(size), MOST_SETTINGS, "settings in the grid", "Draw some of them with trials=.")
        return list(ParameterGrid(grids))

    def build(self, setting: Setting | None = None, seed: int = 0, name: str = "") -> Any:
        """An unfitted copy that runs on one core, with every unset `random_state` drawn from the seed."""
        estimator = unfitted(self.estimator)
        if setting:
            estimator.set_params(**unfitted(dict(setting)))
        early_steps = tuple(f"{step}__" for step, _ in getattr(estimator, "steps", [])[:-1])
        for prefix, part in _parts(estimator).items():
            # Early steps ignore the learner's name, so that learners can share their fits.
            owner = "" if prefix.startswith(early_steps) else name
            make_repeatable(part, derived_seed(seed, "fit", f"{prefix}random_state", owner))
        return estimator


def _parts(value: Any, prefix: str = "") -> dict[str, Any]:
    """The estimator, and each estimator and splitter within it, by the prefix of its parameters."""
    if hasattr(value, "get_n_splits"):
        return {prefix: value}
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return {}
    parts = {prefix: value}
    for name, inner in value.get_params().items():
        if name.rpartition("__")[2] in ("param_grid", "param_distributions"):
            for index, option in enumerate(_options(inner)):
                parts |= _parts(option, f"{prefix}{name}__{index}__")
        elif not isinstance(inner, type) and (hasattr(inner, "get_params") or hasattr(inner, "get_n_splits")):
            parts[f"{prefix}{name}__"] = inner
    return parts


def _options(grid: Grid) -> list[Any]:
    """Every value that a grid lists."""
    lists = [values for one in _grids(grid) for values in one.values() if isinstance(values, list | tuple)]
    return [value for values in lists for value in values]


def _grids(grid: Any) -> list[Mapping[str, Any]]:
    if not grid:
        return []
    return list(grid) if isinstance(grid, list | tuple) else [grid]


def _parameter_names(estimator: Any) -> list[str]:
    unlisted = [
        prefix + name for prefix, part in _parts(estimator).items() for name in unlisted_parameters(part)
    ]
    return list(dict.fromkeys([*estimator.get_params(), *unlisted]))


def _takes_any_parameter(estimator: Any, name: str) -> bool:
    """LightGBM and XGBoost accept parameters that they do not list."""
    owner = estimator.get_params().get(name.rpartition("__")[0], estimator)
    return booster_library(owner) in ("lightgbm", "xgboost")


def short_name(parameter: str) -> str:
    return parameter.rpartition("__")[2]


def describe(setting: Setting) -> str:
    """'C=0.1, gamma=2'."""
    short = [short_name(name) for name in setting]
    names = short if len(set(short)) == len(short) else list(setting)
    return ", ".join(
        f"{name}={_in_brief(value)}" for name, value in zip(names, setting.values(), strict=True)
    )


def _in_brief(value: Any) -> str:
    if isinstance(value, dict) and all(isinstance(name, str) for name in value):  # A blend's member.
        return f"({describe(value)})"
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())


def simplest_first(settings: Sequence[Setting]) -> list[int]:
    """The settings' places, from the least flexible. Unknown parameters count as listed simplest first."""
    totals = [0.0] * len(settings)
    for name in dict.fromkeys(name for setting in settings for name in setting):
        values = [setting.get(name) for setting in settings]
        direction = FLEXIBILITY.get(short_name(name))
        if direction and all(value is None or isinstance(value, Real) for value in values):
            keys = [direction * (math.inf if value is None else value) for value in values]
            distinct: list[Any] = sorted(set(keys))
        else:
            keys = [repr(value) for value in values]
            distinct = list(dict.fromkeys(keys))
        rank = {key: place / max(len(distinct) - 1, 1) for place, key in enumerate(distinct)}
        totals = [total + rank[key] for total, key in zip(totals, keys, strict=True)]
    return sorted(range(len(settings)), key=totals.__getitem__)
