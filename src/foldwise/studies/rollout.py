"""Policies and reinforcement learners, by their returns on shared episodes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice, counted, quoted
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import check_count
from foldwise.core.predictions import Predictions
from foldwise.core.progress import progress
from foldwise.core.seeds import derived_seed, generator
from foldwise.experiment.episodes import Policy, episode_returns, open_environment
from foldwise.experiment.executors import run_locally
from foldwise.experiment.failure import Failure
from foldwise.inference.elimination import standings_of
from foldwise.inference.fixed_models import on_rows
from foldwise.inference.options import InferenceOptions
from foldwise.inference.standings import Standings
from foldwise.inference.units import Units
from foldwise.learners.agents import AGENTS, computed_return
from foldwise.metrics import custom
from foldwise.metrics.inputs import ITEMS
from foldwise.metrics.items import mean_score
from foldwise.metrics.metric import Metric
from foldwise.report.views import Cell, TableView
from foldwise.stats.result import TestResult
from foldwise.stats.trimmed import interquartile_mean, yuen_paired
from foldwise.studies.findings import Findings
from foldwise.studies.task import by_name

METRICS = ("mean_return", "iqm_return")
_RANDOM_EPISODES = 100


@dataclass(frozen=True)
class _Run:
    policy: Policy
    returns: Floats
    cut_short: int
    computed: float | None


@dataclass(frozen=True)
class _Rollouts:
    """Each run has its own episodes, shared by all agents, so the spread of runs includes that of episodes."""

    source: Any
    horizon: int
    discount: float
    episodes: int
    seed: int
    agents: Mapping[str, Any]

    def seeds(self, run: int) -> list[int]:
        return generator(self.seed, "episodes", run).integers(2**31 - 1, size=self.episodes).tolist()

    def __call__(self, job: tuple[str, int]) -> _Run:
        name, run = job
        policy = agent = self.agents[name]
        if _learns(agent):
            with open_environment(self.source, self.horizon)[0] as env:
                policy = agent.train(env, derived_seed(self.seed, "run", run))
        if not callable(policy):
            raise InputError(f"train(env, seed) must return a policy, a function; got {quoted(policy)}.")
        with open_environment(self.source, self.horizon)[0] as env:
            returns, cut_short = episode_returns(env, policy, self.seeds(run), self.discount, name)
            return _Run(policy, returns, cut_short, computed_return(env, policy, self.discount, self.horizon))

    def at_random(self) -> Floats:
        with open_environment(self.source, self.horizon)[0] as env:
            space = env.action_space
            space.seed(derived_seed(self.seed, "actions"))
            seeds = self.seeds(0)[:_RANDOM_EPISODES]
            return episode_returns(env, lambda _: space.sample(), seeds, self.discount, "random")[0]


def _learns(agent: Any) -> bool:
    # A neural network is a callable with a `train` method of another meaning.
    return hasattr(agent, "train") and not callable(agent)


def _agent(name: str, spec: Any, discount: float) -> Any:
    if isinstance(spec, str):
        check_choice("reinforcement learner", spec, AGENTS)
        # It aims at the return that is measured; without a discount its values would not settle.
        return AGENTS[spec](discount=discount) if discount < 1 else AGENTS[spec]()
    if isinstance(spec, type) or not (callable(spec) or _learns(spec)):
        raise InputError(
            f"{quoted(name)} is neither a policy (a function from an observation to an action) "
            "nor a learner (an object whose train(env, seed) returns one)."
        )
    return spec


def _metrics(deciding: str, scores: list[Floats]) -> list[Metric]:
    middle = custom(lambda _, own: interquartile_mean(own), better="higher", needs="values", name=METRICS[1])
    metrics = [mean_score(METRICS[0], "higher", scores), replace(middle, reads=ITEMS)]
    return sorted(metrics, key=lambda metric: metric.name != deciding)


def _with_yuen(standings: Standings, scores: Mapping[str, Floats], options: InferenceOptions) -> Standings:
    """Training runs are few, and a bootstrap of so few gives intervals that are too short."""
    models = {name: dict(row) for name, row in standings.models.items()}
    for name, values in scores.items():
        test = yuen_paired(values, np.zeros(len(values)), options.question)
        spread = test.as_estimate()
        flat = Estimate(test.effect, note="no interval: the middle half of the runs scored the same")
        models[name][METRICS[1]] = spread if test.low < test.high else flat
    if standings.metric != METRICS[1]:
        return replace(standings, models=models)

    def paired(a: str, b: str) -> TestResult:
        return yuen_paired(scores[a], scores[b], options.question)

    return standings_of(METRICS[1], "higher", options.confidence, models, paired, "Yuen's paired test")


def _all_runs(rollouts: _Rollouts, runs: int, jobs: int) -> dict[str, list[_Run]]:
    done: dict[tuple[str, int], _Run] = {}
    everything = [(name, run) for name in rollouts.agents for run in range(runs)]
    with progress("Running", len(everything)) as advance:

        def keep(job: tuple[str, int], outcome: _Run | Failure) -> None:
            if isinstance(outcome, Failure):
                raise InputError(f"{quoted(job[0])} failed. {outcome.error}")
            done[job] = outcome
            advance(1)

        # A fixed policy may draw random numbers of its own, so its runs stay in this process and in order.
        learners = {name: agent for name, agent in rollouts.agents.items() if _learns(agent)}
        for job in everything:
            if job[0] not in learners:
                keep(job, rollouts(job))
        trainings = [[job] for job in everything if job[0] in learners]
        run_locally(replace(rollouts, agents=learners), trainings, keep, jobs)
    return {name: [done[name, run] for run in range(runs)] for name in rollouts.agents}


def rollout(
    env: Any,
    agents: Any = tuple(AGENTS),
    *,
    metric: str = "mean_return",
    episodes: int | None = None,
    runs: int = 10,
    discount: float = 1.0,
    horizon: int | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
) -> Findings:
    """Compare policies and reinforcement learners by their returns on shared episodes.

    Among fixed policies the unit is the episode. If any agent's training depends on a seed, it is the training run.

    Args:
        env: A Gymnasium environment, its name, or a function that makes one.
        agents: By name, a policy (a function from an observation to an action), an object whose `train(env, seed)`
            returns one, q_learning or policy_iteration.
        metric: mean_return, or iqm_return for the interquartile mean.
        episodes: The episodes to score; by default 1,000, or 100 for each training run.
        runs: The training runs of each learner.
        discount: The factor by which each step's reward counts less than the one before.
        horizon: The most steps of an episode; by default the environment's time limit, or 1,000.
        resamples, confidence: The bootstrap's replicates, and the level of the intervals.
        jobs, seed: The cores to use, and the seed of every random choice.

    Returns:
        `best`, `tied`, `models` and `pairs`; and by agent the `returns` of each `unit`, the share of episodes
        `cut_short`, the exact `computed_return` where it is known, and the `fitted` policies.

    >>> agents = {"planner": "policy_iteration", "down": lambda state: 1}
    >>> fw.rollout("FrozenLake-v1", agents, episodes=50, jobs=1).tied
    ['planner']
    """
    options = InferenceOptions(resamples=resamples, seed=seed, confidence=confidence)
    check_choice("metric of returns", metric, METRICS)
    if not isinstance(discount, Real) or not 0 < discount <= 1:
        raise InputError(f"The discount must be above 0 and at most 1; got {quoted(discount)}.")
    named = {name: _agent(name, spec, float(discount)) for name, spec in by_name(agents, "agents").items()}
    by_run = any(_learns(agent) and getattr(agent, "uses_seed", True) for agent in named.values())
    runs = check_count(runs, "runs", least=2) if by_run else 1
    usual = 100 if by_run else 1000
    episodes = check_count(usual if episodes is None else episodes, "episodes", least=1 if by_run else 2)
    opened, steps = open_environment(env, None if horizon is None else check_count(horizon, "horizon"))
    title = getattr(opened.spec, "id", type(opened.unwrapped).__name__)
    opened.close()

    rollouts = _Rollouts(env, steps, float(discount), episodes, seed, named)
    found = _all_runs(rollouts, runs, jobs)
    scores, computed, cut_short = {}, {}, {}
    for name, own in found.items():
        scores[name] = np.array([run.returns.mean() for run in own]) if by_run else own[0].returns
        cut_short[name] = sum(run.cut_short for run in own) / (runs * episodes)
        if len(exact := [run.computed for run in own if run.computed is not None]) == runs:
            computed[name] = float(np.mean(exact))
    units = Units(runs, "training run") if by_run else Units(episodes, "episode")
    models = {name: Predictions.of_items(values) for name, values in scores.items()}
    standings = on_rows(models, _metrics(metric, list(scores.values())), units, options)
    standings = _with_yuen(standings, scores, options) if by_run else standings
    at_random = {METRICS[0]: Estimate(rollouts.at_random().mean())}
    standings = replace(standings, baselines={"random actions": at_random})

    size = counted(episodes, "episode")
    size = f"{counted(runs, 'training run')} of {size}" if by_run else size
    notes = []
    if horizon is not None and steps < horizon:
        notes.append(f"The environment ends at {steps:,} steps, before the horizon of {horizon:,}.")
    rows: list[list[Cell]] = [[name, cut_short[name], computed.get(name)] for name in standings.order]
    caption = "Cut short by the time limit. A computed return is exact, from the table of transitions."
    table = TableView("Episodes", ["model", "share cut short", "computed return"], rows, caption, brief=False)
    setup = {"unit": units.noun, "episodes": episodes, "horizon": steps, "discount": discount}
    outcomes = {"computed_return": computed, "cut_short": cut_short, "returns": scores}
    return Findings(
        f"Returns in {title}",
        standings=replace(standings, unbeaten=standings.doubtful_baselines()),
        scope=[title, f"{size} of up to {counted(steps, 'step')}", f"discount {discount:g}"],
        design={"Environment": title, "Design": f"{size}, the same for every agent", "Seed": str(seed)},
        fields={"rows": units.count, **setup, **outcomes},
        own_notes=notes,
        own_tables=[table],
        fitted={name: [run.policy for run in own] for name, own in found.items() if _learns(named[name])},
    )
