"""Policies rolled out in a Gymnasium environment."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, import_extra, quoted

Policy = Callable[[Any], Any]
# Some environments never end an episode under a poor policy.
STEPS_WITHOUT_A_LIMIT = 1_000


def open_environment(source: Any, horizon: int | None) -> tuple[Any, int]:
    """A new environment from a name, a function or a model to copy; and the most steps in its episodes."""
    gymnasium = import_extra("gymnasium", "reinforcement")
    if isinstance(source, str):
        try:
            env = gymnasium.make(source, max_episode_steps=horizon, disable_env_checker=True)
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"Gymnasium cannot make {quoted(source)}: {error}") from error
    else:
        env = source() if callable(source) else deepcopy(source)
    if not isinstance(env, gymnasium.Env):
        raise InputError(
            "Expected a Gymnasium environment, its name, or a function that makes one; "
            f"got a {type(env).__name__}."
        )
    limits = []
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if isinstance(layer, gymnasium.wrappers.TimeLimit):
            limits.append(layer._max_episode_steps)
        layer = layer.env
    if limits and min(limits) <= (horizon or min(limits)):
        return env, min(limits)
    horizon = horizon or STEPS_WITHOUT_A_LIMIT
    return gymnasium.wrappers.TimeLimit(env, horizon), horizon


def episode_returns(
    env: Any, policy: Policy, seeds: Sequence[int], discount: float, name: str
) -> tuple[Floats, int]:
    """The discounted return of one episode per seed, and how many of them the time limit cut short."""
    returns = np.empty(len(seeds))
    cut_short = 0
    for episode, seed in enumerate(seeds):
        observation, _ = env.reset(seed=seed)
        total = 0.0
        weight = 1.0
        terminated = truncated = False
        while not (terminated or truncated):
            action = policy(observation)
            try:
                observation, reward, terminated, truncated, _ = env.step(action)
            except (AssertionError, LookupError, TypeError, ValueError) as error:
                if env.action_space.contains(action):
                    raise
                shown = quoted(action.tolist() if isinstance(action, np.ndarray) else action)
                raise InputError(
                    f"{quoted(name)} chose the action {shown}, which is not in {env.action_space}."
                ) from error
            total += weight * float(reward)
            weight *= discount
        if not math.isfinite(total):
            raise InputError(f"Episode {episode + 1:,} of {quoted(name)} has a return of {total}.")
        returns[episode] = total
        cut_short += not terminated
    return returns, cut_short
