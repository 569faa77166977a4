"""Runs the jobs of an experiment that a run folder does not already hold."""

import logging
from operator import itemgetter
from typing import Any

from foldwise.core.errors import counted
from foldwise.core.progress import progress
from foldwise.experiment.blending import blended
from foldwise.experiment.executors import run_locally
from foldwise.experiment.failure import Failure
from foldwise.experiment.fits import Fits, merged
from foldwise.experiment.nested import Experiment, Job
from foldwise.experiment.store import RunFolder


def run_jobs(
    experiment: Experiment, jobs: int, scheduler: Any, folder: RunFolder | None, keys: dict[str, str]
) -> dict[str, Fits | Failure]:
    """Each learner's predictions on every split, or its failure on the first split that it failed."""
    parts: dict[str, list[Fits]] = {name: [] for name in experiment.learners}
    failures: dict[str, dict[int, Failure]] = {name: {} for name in parts}
    by_split: dict[int | None, list[Job]] = {}
    reused = 0
    for name in parts:
        stored = folder and folder.salvage(keys[name], experiment.read.classes, experiment.read.positive)
        parts[name] += [stored] if stored else []
        done = set(stored.splits if stored else ())
        reused += len(done)
        for job in experiment.jobs(name, done):
            by_split.setdefault(job[1], []).append(job)
    groups = list(by_split.values())
    left = sum(len(experiment.splits_of(job)) for group in groups for job in group)
    if folder and reused:
        logging.getLogger("foldwise").warning(
            "Reusing %s from %s; %s to do.", counted(reused, "fit"), folder.title, f"{left:,}"
        )

    with progress("Fitting", left) as advance:

        def keep(job: Job, outcome: Fits | Failure) -> None:
            name, split = job
            if isinstance(outcome, Failure):
                failures[name][split or 0] = outcome
            else:
                parts[name].append(outcome)
                if folder:
                    folder.write_fits(keys[name], outcome)
            advance(len(experiment.splits_of(job)))

        if scheduler is None or not left:
            run_locally(experiment, groups, keep, jobs, learner_of=itemgetter(0))
        else:
            from foldwise.experiment.cluster import run_on_cluster

            run_on_cluster(experiment, groups, keep, scheduler)
    experiment.data.forget()

    outcomes = {
        name: failed[min(failed)] if failed else merged(parts[name]) for name, failed in failures.items()
    }
    for name, members in experiment.blends.items():
        outcomes[name] = blended({member: outcomes[member] for member in members}, experiment.tuning.costs)
    for name, outcome in outcomes.items():
        if folder and isinstance(outcome, Fits):
            folder.write_fits(keys[name], outcome, whole=True)
    return outcomes
