"""`select`, from its arguments to its result."""

import logging
from collections.abc import Collection
from functools import partial
from os import PathLike
from typing import Any, Unpack

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.nested import Experiment
from foldwise.experiment.runner import run_jobs
from foldwise.experiment.store import RunFolder
from foldwise.experiment.tuning import Tuning
from foldwise.splits import Scheme
from foldwise.stats.bayesian import check_rope
from foldwise.studies.leaks import keep_related_rows_together, look_for_leaks
from foldwise.studies.roles.training import TableArguments, takes_table
from foldwise.studies.select import design
from foldwise.studies.select.final import fit_final, store_model, stored_entry
from foldwise.studies.select.importance import importance_of
from foldwise.studies.select.result import Selection
from foldwise.studies.select.run import Run, plain_setting, save
from foldwise.studies.task import Task, by_name

_FEWEST_ROWS = 4


@takes_table(dates_are_features=True)
def select(
    X: Any = None,
    y: Column = None,
    learners: Any = None,
    *,
    metric: Any = None,
    splits: Any = None,
    stratify: bool | None = None,
    inner: Any = None,
    groups: Column | None = None,
    time: Column | None = None,
    weights: Column | None = None,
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
    importance: bool = False,
    confidence: float = 0.95,
    jobs: int = -1,
    scheduler: Any = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    data: Any = None,  # noqa: ARG001
    **_table: Unpack[TableArguments],
) -> Selection:
    """Tune each learner inside each training set, and compare them all on the same test sets.

    Args:
        X: The features: a data frame, an array, a sparse matrix, or a list of sentences.
        y: The target: classes, numbers, or each sentence's tags.
        learners: Catalogue names, estimators (used as given) or `Learner`s, in a list or by name in a dict.
        metric: A metric or a list. The first decides, and is tuned for.
        splits: A scheme or its name, a scikit-learn splitter, or (train, test) pairs.
        stratify: Whether a scheme stratifies. By default it does so for classes only.
        inner: The splits for tuning, applied to each training set.
        groups: Rows that share a value stay together, in outer and inner folds.
        time: Every training row is then earlier than every test row.
        weights: Sampling weights, for fitting and for scoring.
        positive: The positive class.
        cost: Such as "fn=5,fp=1". Decisions are then tuned to it.
        task: "classification" or "regression", where the target leaves it open.
        keep: Columns to use as features although they look like ids or groups.
        race: Whether a search may skip some inner folds.
        one_se: Take the simplest setting within a standard error of the best.
        trials: Try this many settings of each grid, at random.
        test: "row_t", "fold_t", "corrected_t", "conservative_z", "5x2cv_t", "5x2cv_t_zhou", "5x2cv_f" or "bayesian_t".
        rope: For "bayesian_t", the largest difference that does not matter.
        scheme: For tags: "conlleval", "IOB2", "IOBES" or "BILOU".
        importance: Also find how much the winner owes to each column.
        confidence: The level of the intervals and tests.
        jobs: The cores to use; -1 is all.
        scheduler: A Dask scheduler's address, or a Client.
        seed: Fixes the splits and every unseeded learner.
        out: A run folder, which makes the run resumable and holds the final model.

    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fw.select(X, y, ["logistic", "tree"], splits=5, jobs=1).best
    'logistic'
    """
    specs = {} if learners is None else by_name(learners)
    study = Task.of(
        X,
        y,
        learners=specs.values(),
        metric=metric,
        task=task,
        positive=positive,
        cost=cost,
        span_scheme=scheme,
        keep=keep,
        groups=groups,
        time=time,
        weights=weights,
        splits=splits,
        fewest_rows=_FEWEST_ROWS,
        confidence=confidence,
        jobs=jobs,
        seed=seed,
    )
    target = study.target
    specs = specs or design.default_learners(study.problem)
    has_own_inner_splitter = not (inner is None or isinstance(inner, str | int | Scheme))
    cautions = [] if has_own_inner_splitter else keep_related_rows_together(study, specs.values())
    study.default_scheme = design.default_splits(test, study.rows, time is not None)
    if target.tags and test is None:
        study.default_scheme = design.default_splits_of_sentences(target.y)
    if stratify is not None:
        study.scheme = design.stratified(study.default_scheme if splits is None else splits, stratify)
    rope = check_rope(rope)
    test = design.chosen_test(test, study.splits, rope)
    design.check_inner(inner)
    fitted, blends = design.with_members(specs, target.task)
    candidates = design.candidates_of(study, fitted, trials)
    study.data.remembers = sum(len(one.settings) for one in candidates.values()) > 1
    experiment = Experiment(
        data=study.data,
        splits=study.splits,
        learners=candidates,
        read=study.reader(),
        tuning=Tuning(study.metrics[0], race, one_se, study.costs),
        inner=inner,
        time=study.time,
        in_time=study.in_time,
        seed=study.seed,
        blends=blends,
    )
    search = design.search_in_words(experiment)
    cautions += look_for_leaks(study, specs.values())

    folder = None if out is None else RunFolder(out)
    keys = {name: experiment.key(name) for name in [*candidates, *blends]} if folder else {}
    if folder:
        folder.claim()
    outcomes = run_jobs(experiment, jobs, scheduler, folder, keys)
    settings: dict[str, list[Any]] = {
        name: list(map(plain_setting, one.settings)) for name, one in candidates.items()
    }
    run = Run(
        classes=target.classes,
        positive=target.positive,
        costs=study.costs,
        design=study.splits.to_dict(),
        search=search,
        metrics=[one.name for one in study.metrics],
        test=test,
        rope=rope,
        confidence=study.confidence,
        seed=study.seed,
        notes=[*study.notes, *study.splits.notes],
        scheme=scheme,
        blend=next(iter(blends), None),
        cautions=cautions,
        importance={},
        settings={name: settings.get(name, [{}]) for name in specs},
        outcomes={name: outcomes[name] for name in specs},
        groups=study.data.groups,
        weights=study.data.weights,
    )
    result = Selection(run, study.metrics, partial(fit_final, experiment, jobs))
    if importance and result.best and not target.tags:
        try:
            run.importance.update(importance_of(result.best, study, experiment, outcomes))
        except InputError as error:
            run.notes.append(f"There is no importance of columns. {error}")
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
