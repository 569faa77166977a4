"""`select`, from its arguments to its result."""

import logging
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_aligned, check_count, check_fraction
from foldwise.core.labels import as_labels
from foldwise.experiment.data import Data
from foldwise.experiment.executors import cores_for
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.nested import Experiment, splits_for
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.runner import run_jobs
from foldwise.experiment.store import RunFolder
from foldwise.experiment.tuning import Tuning
from foldwise.learners.catalogue import Entry, Problem, tasks_of
from foldwise.metrics import Costs
from foldwise.splits import Scheme, Splits, parse_scheme
from foldwise.splits.columns import time_ranks
from foldwise.stats.bayesian import check_rope
from foldwise.studies.audit import audit
from foldwise.studies.findings import by_name
from foldwise.studies.roles.training import takes_table
from foldwise.studies.select import design
from foldwise.studies.select.final import fit_final, store_model, stored_entry
from foldwise.studies.select.result import Selection
from foldwise.studies.select.run import Run, plain_setting, save
from foldwise.studies.tagging.scoring import is_tagging, refuse_options
from foldwise.studies.tagging.select import TaggerSelection, select_taggers
from foldwise.studies.target import as_target, metrics_for, metrics_in

_FEWEST_ROWS = 4


@takes_table()
def select(
    X: Any,
    y: Column,
    learners: Any = None,
    *,
    metric: Any = None,
    splits: Any = None,
    stratify: bool | None = None,
    inner: Any = None,
    groups: Column | None = None,
    time: Column | None = None,
    positive: object = None,
    cost: Any = None,
    task: str | None = None,
    keep: Collection[str] = (),
    race: bool = True,
    one_se: bool = False,
    trials: int | None = None,
    test: str | None = None,
    rope: float = 0.0,
    scheme: str | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    scheduler: Any = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
) -> Selection | TaggerSelection:
    """Tune each learner inside each training set, and compare them all on the same test sets.

    learners:  a dict or list of estimators (used as given), `Learner`s or catalogue names
    metric:    a metric or a list; the first decides, and is tuned for
    splits:    a scheme or its name, a scikit-learn splitter, or (train, test) pairs; `inner` is for tuning
    stratify:  overrides whether a scheme stratifies: classes are by default, a regression target is not
    groups:    rows that share a value stay together, in outer and inner folds; `time` keeps training earlier
    cost:      such as "fn=5,fp=1"; thresholds are then tuned to it
    keep:      columns that the catalogue's learners should use although they look like ids
    race:      drop settings that fall behind on the first inner folds
    one_se:    take the simplest setting within a standard error of the best
    trials:    try this many settings of each grid, at random
    test:      fold_t, corrected_t, conservative_z, 5x2cv_t, 5x2cv_t_zhou, 5x2cv_f or bayesian_t (with `rope`)
    scheme:    if X and y are lists of sentences and their tags: "conlleval", "IOB2", "IOBES" or "BILOU"
    scheduler: a Dask scheduler's address, or a Client
    out:       a run folder, which makes the run resumable and holds the final model
    """
    check_count(seed, "The seed", least=0)
    confidence, rope, _ = check_fraction(confidence, "confidence"), check_rope(rope), cores_for(jobs)
    if scheme is not None or is_tagging(y, metric):
        refuse_options(time=time, positive=positive, cost=cost, task=task, one_se=one_se, trials=trials)
        refuse_options(test=test, scheduler=scheduler, out=out)
        shared: dict[str, Any] = {
            "splits": splits,
            "inner": inner,
            "groups": groups,
            "confidence": confidence,
        }
        return select_taggers(X, y, learners, metric=metric, scheme=scheme, jobs=jobs, seed=seed, **shared)
    X = design.own_table(X)
    check_aligned({"X": X, "the target": y, "the groups": groups, "the time column": time})
    if len(y) < _FEWEST_ROWS:
        raise InputError(f"Comparing learners takes at least {_FEWEST_ROWS} rows; got {len(y)}.")
    specs, asked = None if learners is None else by_name(learners), metrics_in(metric)
    hints = [tasks_of(spec) for spec in (specs or {}).values()] if cost is None else [["classification"]]
    target = as_target(y, task, positive, asked, hints)
    if cost is not None and not target.classes:
        raise InputError("Costs are for classes, but this is a regression target.")
    costs = None if cost is None else Costs.of(cost).matrix(target.classes, target.positive)
    problem = Problem(X, target.y, target.task, [keep] if isinstance(keep, str) else keep)
    specs = specs or design.default_learners(problem)
    fitted, blends = design.with_members(specs, target.task)
    candidates = design.candidates_of(fitted, problem, trials, seed)
    models = [one.models[0] for one in candidates.values()]
    ranks = all(hasattr(model, "predict_proba") or hasattr(model, "decision_function") for model in models)
    metrics = metrics_for(asked, target.classes, target.positive, costs, ranks)

    group_labels = None if groups is None else as_labels(groups, "the groups")
    stamps = None if time is None else time_ranks(time)
    plan = design.default_splits(test, len(y), time is not None) if splits is None else splits
    if stratify is not None:
        plan = replace(plan if isinstance(plan, Scheme) else parse_scheme(str(plan)), stratify=stratify)
    outer = splits_for(plan, X, target.y, bool(target.classes), group_labels, stamps, seed)
    test = design.chosen_test(test, outer, rope)
    if isinstance(inner, Splits) or not (
        inner is None or isinstance(inner, str | int) or hasattr(inner, "split")
    ):
        raise InputError(
            "inner= is applied to each training set, so it must be a scheme, a splitter or a number of folds."
        )
    group_codes = None if group_labels is None else group_labels.codes
    experiment = Experiment(
        Data(
            X,
            target.y,
            remembers=sum(len(one.settings) for one in candidates.values()) > 1,
            groups=group_codes,
        ),
        outer,
        candidates,
        ReadPredictions(target.classes, target.positive),
        Tuning(metrics[0], race, one_se, costs),
        inner,
        group_codes,
        stamps,
        time is not None or design.runs_forward(plan, outer),
        seed,
        blends,
    )
    search = design.search_in_words(experiment)
    prepared = [isinstance(spec, str | Entry) for spec in specs.values()]
    notes = [*target.notes, *(problem.schema.notes() if any(prepared) else ()), *outer.notes]
    notes += audit(X, target.y, bool(target.classes), outer, problem.schema.left_out if all(prepared) else ())

    folder = None if out is None else RunFolder(out)
    keys = {name: experiment.key(name) for name in [*candidates, *blends]} if folder else {}
    if folder:
        folder.claim()
    outcomes = run_jobs(experiment, jobs, scheduler, folder, keys)
    settings: dict[str, list[Any]] = {
        name: list(map(plain_setting, one.settings)) for name, one in candidates.items()
    }
    run = Run(
        target.classes,
        target.positive,
        costs,
        outer.to_dict(),
        search,
        [one.name for one in metrics],
        test,
        rope,
        confidence,
        int(seed),
        notes,
        {name: settings.get(name, [{}]) for name in specs},
        {name: outcomes[name] for name in specs},
        experiment.groups,
    )
    result = Selection(run, metrics, partial(fit_final, experiment, jobs))
    if folder:
        save(run, folder, keys, _model_entry(result, folder, keys))
    return result


def _model_entry(result: Selection, folder: RunFolder, keys: dict[str, str]) -> dict[str, Any]:
    """The comparison is worth keeping even if the winner cannot be saved."""
    file = f"model-{fingerprint(result.best, keys.get(result.best or ''))}.skops"
    try:
        return stored_entry(folder, file) or store_model(result.model, folder, file)
    except InputError as error:
        logging.getLogger("foldwise").warning("No model is saved. %s", error)
        return {"error": str(error)}
