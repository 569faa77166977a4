"""Reinforcement learners for environments whose states and actions can be listed."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Floats, Indices
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count, check_fraction
from foldwise.core.seeds import derived_seed, generator

TABLE_CELLS = 10_000_000


@dataclass(frozen=True)
class TablePolicy:
    """One action for each state. Spaces may start at any number, and the table starts at 0."""

    actions: Indices
    first_state: int = 0
    first_action: int = 0

    def __call__(self, state: int) -> int:
        return int(self.actions[state - self.first_state]) + self.first_action


def _table_shape(env: Any, learner: str) -> tuple[int, int]:
    from gymnasium.spaces import Discrete

    for role, space in (("observations", env.observation_space), ("actions", env.action_space)):
        if not isinstance(space, Discrete):
            raise InputError(
                f"{learner} keeps a table of states and actions, so both must be Discrete; this environment's "
                f"{role} are a {type(space).__name__}. Wrap it to number them, or pass a policy of your own."
            )
    shape = int(env.observation_space.n), int(env.action_space.n)
    limits.check_limit(shape[0] * shape[1], TABLE_CELLS, "pairs of a state and an action")
    return shape


def _policy(env: Any, actions: Indices) -> TablePolicy:
    return TablePolicy(actions, int(env.observation_space.start), int(env.action_space.start))


def _is_as_published(env: Any) -> bool:
    """Whether the environment has a table of transitions, and no wrapper that could make it untrue."""
    from gymnasium import Wrapper, wrappers

    harmless = (
        wrappers.TimeLimit,
        wrappers.OrderEnforcing,
        wrappers.PassiveEnvChecker,
        wrappers.RecordEpisodeStatistics,
    )
    while isinstance(env, Wrapper) and isinstance(env, harmless):
        env = env.env
    return not isinstance(env, Wrapper) and hasattr(env, "P")


@dataclass(frozen=True)
class _Dynamics:
    """Row `state * actions + action` has the expected reward, and the chance of going on in each state."""

    rewards: Floats
    moves: Any
    shape: tuple[int, int]

    @classmethod
    def of(cls, env: Any) -> "_Dynamics":
        from scipy.sparse import csr_array

        states, actions = _table_shape(env, "policy_iteration")
        if not _is_as_published(env):
            raise InputError(
                "policy_iteration plans with the table of transitions, env.unwrapped.P, which this environment "
                "lacks or may change with a wrapper. q_learning needs only to act in it."
            )
        state0 = int(env.observation_space.start)
        action0 = int(env.action_space.start)
        outcomes = [
            ((state - state0) * actions + action - action0, chance, after - state0, reward, ended)
            for state, choices in env.unwrapped.P.items()
            for action, results in choices.items()
            for chance, after, reward, ended in results
        ]
        row, chance, after, reward, ended = np.array(outcomes, np.float64).T
        places = row.astype(np.intp), after.astype(np.intp)
        moves = csr_array((chance * (1 - ended), places), shape=(states * actions, states))
        rewards = np.bincount(places[0], chance * reward, states * actions).astype(np.float64)
        return cls(rewards, moves, (states, actions))

    def under(self, actions: Indices) -> tuple[Floats, Any]:
        rows = np.arange(self.shape[0]) * self.shape[1] + actions
        return self.rewards[rows], self.moves[rows]


def computed_return(env: Any, policy: object, discount: float, horizon: int) -> float | None:
    """A table's expected return over `horizon` steps, if the environment publishes what that takes."""
    start = getattr(env.unwrapped, "initial_state_distrib", None)
    if start is None or not isinstance(policy, TablePolicy) or not _is_as_published(env):
        return None
    rewards, moves = _Dynamics.of(env).under(policy.actions)
    values = np.zeros(len(rewards))
    for _ in range(horizon):
        values = rewards + discount * (moves @ values)
    return float(start @ values)


@dataclass(frozen=True)
class PolicyIteration:
    """An agent for `rollout` that plans the best policy from the environment's table of transitions.

    Args:
        discount: The weight of a reward one step later, between 0 and 1.

    >>> import gymnasium
    >>> from foldwise.learners.agents import PolicyIteration
    >>> policy = PolicyIteration().train(gymnasium.make("FrozenLake-v1", is_slippery=False))
    >>> policy(14)  # Beside the goal, it moves right.
    2
    """

    discount: float = 0.99
    uses_seed: ClassVar[bool] = False

    def train(self, env: Any, seed: int = 0) -> TablePolicy:  # noqa: ARG002
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import spsolve

        discount = check_fraction(self.discount, "The discount of a planner")
        dynamics = _Dynamics.of(env)
        states = np.arange(dynamics.shape[0])
        actions = np.zeros(len(states), np.intp)
        while True:
            rewards, moves = dynamics.under(actions)
            values = np.atleast_1d(spsolve((eye_array(len(states)) - discount * moves).tocsc(), rewards))
            worth = (dynamics.rewards + discount * (dynamics.moves @ values)).reshape(dynamics.shape)
            # Only a real gain changes an action, or equal actions would alternate for ever.
            gains = worth.max(1) - worth[states, actions] > 1e-10 * np.abs(worth).max()
            if not gains.any():
                return _policy(env, actions)
            actions = np.where(gains, worth.argmax(1), actions)


@dataclass(frozen=True)
class QLearning:
    """Watkins's tabular Q-learning, as an agent for `rollout`. Observations and actions must be discrete.

    Args:
        steps: Steps in the environment for one training run.
        rate: The learning rate, from 0 to 1.
        discount: The weight of a reward one step later, from 0 to 1.
        exploration: The final chance of a random action. The chance starts at 1 and falls evenly to this
            within the first half of the steps.

    >>> import gymnasium
    >>> from foldwise.learners.agents import QLearning
    >>> policy = QLearning(steps=500).train(gymnasium.make("FrozenLake-v1"), seed=0)
    >>> len(policy.actions)  # One action for each state.
    16
    """

    steps: int = 50_000
    rate: float = 0.1
    discount: float = 0.99
    exploration: float = 0.1

    def train(self, env: Any, seed: int = 0) -> TablePolicy:
        states, actions = _table_shape(env, "q_learning")
        state0 = int(env.observation_space.start)
        action0 = int(env.action_space.start)
        steps = check_count(self.steps, "steps")
        rng = generator(seed, "exploration")
        for name in ("rate", "discount", "exploration"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"The {name} of q_learning must lie from 0 to 1; got {getattr(self, name)}.")
        explores = rng.random(steps) < np.maximum(1 - 2 * np.arange(steps) / steps, self.exploration)
        # Lists, since NumPy's cost per call would exceed the environment's.
        table = [[0.0] * actions for _ in range(states)]
        worth = table[env.reset(seed=derived_seed(seed, "training"))[0] - state0]
        for explore, drawn in zip(explores.tolist(), rng.integers(actions, size=steps).tolist(), strict=True):
            best = max(worth)
            action = drawn if explore or worth[drawn] == best else worth.index(best)
            state, reward, terminated, truncated, _ = env.step(action + action0)
            ahead = table[state - state0]
            # A time limit is not an ending: the state that it interrupts keeps its worth.
            target = float(reward) + (0.0 if terminated else self.discount * max(ahead))
            worth[action] += self.rate * (target - worth[action])
            worth = table[env.reset()[0] - state0] if terminated or truncated else ahead
        return _policy(env, np.argmax(table, axis=1))


AGENTS = {"policy_iteration": PolicyIteration, "q_learning": QLearning}
