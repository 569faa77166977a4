import sys

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import foldwise as fw
from foldwise.learners.agents import PolicyIteration, QLearning
from foldwise.stats.tails import Question
from foldwise.stats.trimmed import yuen_paired


class Noisy(gym.Env):
    """One step, whose reward is the action plus the episode's luck."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Box(-9, 9, ())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(action) + 5 * self.np_random.normal(), True, False, {}


class Lucky:
    """A learner whose policy is only as good as its training seed."""

    def __init__(self, offset):
        self.offset = offset

    def train(self, env, seed):
        action = np.random.default_rng([seed, self.offset]).normal()
        return lambda _: action


@pytest.mark.parametrize(("discount", "horizon"), [(1.0, None), (0.95, 30), (1.0, 300)])
def test_the_measured_return_covers_the_computed_one(discount, horizon):
    result = fw.rollout(
        "FrozenLake-v1", "policy_iteration", discount=discount, horizon=horizon, episodes=600, resamples=50
    )
    env, policy = gym.make("FrozenLake-v1").unwrapped, result.fitted["policy_iteration"][0]
    values = np.zeros(16)
    for _ in range(horizon or 100):
        values = [
            sum(p * (r + discount * values[to] * (not end)) for p, to, r, end in env.P[s][policy(s)])
            for s in range(16)
        ]
    measured = result.standings.models["policy_iteration"]["mean_return"]
    assert result.fields["computed_return"]["policy_iteration"] == pytest.approx(values[0])
    assert measured.low < values[0] < measured.high and result.fields["unit"] == "episode"


def test_policy_iteration_agrees_with_value_iteration():
    env, values = gym.make("FrozenLake-v1"), np.zeros(16)
    for _ in range(300):
        worth = np.array(
            [
                [sum(p * (r + 0.9 * values[to]) for p, to, r, _ in o) for o in s.values()]
                for s in env.unwrapped.P.values()
            ]
        )
        values = worth.max(1)
    assert worth[range(16), PolicyIteration(0.9).train(env).actions] == pytest.approx(values)


def test_both_learners_find_the_shortest_walk():
    agents = {"plan": "policy_iteration", "learn": QLearning(20_000, rate=0.5)}
    result = fw.rollout("CliffWalking-v1", agents, runs=2, episodes=1, horizon=50, jobs=1)
    assert result.to_dict()["returns"] == {"plan": [-13, -13], "learn": [-13, -13]}


def test_shared_seeds_cancel_the_episodes_luck():
    result = fw.rollout(Noisy, {"a": lambda _: 0.1, "b": lambda _: 0.0}, episodes=50)
    returns, row = result.fields["returns"], result.standings.models["a"]
    assert returns["a"] - returns["b"] == pytest.approx(np.full(50, 0.1))
    assert row["iqm_return"].value == pytest.approx(stats.trim_mean(returns["a"], 0.25))
    assert row["iqm_return"].low < 0.1 < row["iqm_return"].high


@pytest.mark.parametrize("metric", ["mean_return", "iqm_return"])
def test_the_training_seed_is_the_unit(metric):
    result = fw.rollout(Noisy(), {"a": Lucky(1), "b": Lucky(2)}, metric=metric, runs=8, episodes=40, jobs=1)
    a, b = result.fields["returns"].values()
    assert (result.fields["unit"], len(a), len(result.tied)) == ("training run", 8, 2)
    wanted = stats.ttest_rel(a, b).pvalue if metric == "mean_return" else yuen_paired(a, b, Question()).p
    assert result.standings.pairs[0].test.p == pytest.approx(wanted)


def test_yuens_interval_is_scipys():
    values = np.random.default_rng(0).standard_t(3, size=11)
    found = yuen_paired(values, np.zeros(11), Question())
    theirs = stats.ttest_ind(values, np.zeros(11), trim=0.25, equal_var=False)
    assert (found.p, found.low, found.high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


def test_workers_give_the_same_result():
    results = [
        fw.rollout("FrozenLake-v1", QLearning(3_000), runs=3, episodes=10, jobs=jobs).to_dict()
        for jobs in (1, 2)
    ]
    assert results[0] == results[1]


def doubled():
    return gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: 2 * reward)


@pytest.mark.parametrize(
    ("env", "agents", "options", "message"),
    [
        ("CartPole-v1", "q_learning", {}, "observations are a Box"),
        ("Blackjack-v1", "policy_iteration", {}, "observations are a Tuple"),
        (doubled, "policy_iteration", {}, "may change with a wrapper"),
        ("FrozenLak-v1", "q_learning", {}, "Did you mean"),
        ("FrozenLake-v1", {"a": lambda _: 7}, {}, "'a' chose the action 7"),
        ("FrozenLake-v1", QLearning, {}, "neither a policy"),
        ("FrozenLake-v1", "q_learning", {"runs": 1}, "at least 2"),
        ("FrozenLake-v1", "q_learning", {"discount": 0}, "above 0"),
        (3, "q_learning", {}, "Expected a Gymnasium environment"),
    ],
)
def test_refusals(env, agents, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.rollout(env, agents, **options)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(fw.InputError, match=r"pip install .*\[reinforcement\]"):
        fw.rollout("FrozenLake-v1")


def test_a_named_planner_plans_for_the_discount_that_is_measured():
    table, values = gym.make("FrozenLake-v1").unwrapped.P, np.zeros(16)
    for _ in range(100):
        values = [
            max(sum(p * (r + 0.7 * values[to]) for p, to, r, _ in moves) for moves in table[state].values())
            for state in range(16)
        ]
    result = fw.rollout("FrozenLake-v1", "policy_iteration", discount=0.7, episodes=5, jobs=1)
    assert result.fields["computed_return"]["policy_iteration"] == pytest.approx(values[0])
