"""`diagnose`: the verdict, the remedies and the curves behind them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Unpack

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, check_choice
from foldwise.core.inputs import check_aligned, check_count
from foldwise.learners.augmented import Augment
from foldwise.learners.learner import Learner
from foldwise.report.views import Cell, IntervalChart, IntervalRow, PValue, TableView
from foldwise.studies.diagnose import remedies as remedy_search
from foldwise.studies.diagnose.capacity import Hyperparameter, capacity_hyperparameters
from foldwise.studies.diagnose.complexity import ValidationCurve, complexity_part
from foldwise.studies.diagnose.judgement import Judgement
from foldwise.studies.diagnose.learning import learning_part
from foldwise.studies.diagnose.pipelines import inner_model, model_input
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.diagnose.variance import decompositions, resampled, variance_part
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table


@takes_table()
def diagnose(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    remedies: Collection[str] | None = None,
    augment: Augment | None = None,
    rounds: int | None = None,
    truth: Column | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Say whether a learner under-fits or over-fits, and measure what would help.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`. It is not tuned.
        remedies: The names of the remedies to try; by default all that apply.
        augment: A function of (X, y, rng) that returns an enlarged training set; by default, noisy copies.
        rounds: The bootstrap samples for bias and variance.
        truth: The noise-free target, if it is known, which separates noise from bias.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `metric` (by default error, or mse) and `parameters`, which changes the learner's hyperparameters;
            also `splits`, `groups`, `time`, `positive`, `task`, `keep`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        `diagnosis` ("under-fit", "over-fit" or "neither"); the `training`, `validation` and `trivial` scores, and the
        `gap` between the first two; `remedies`, best first, each with its `gain` and an `estimator`; the names of those
        that `helped`; and the parts `bias_variance`, `learning_curve` and `complexity_curve`.

    >>> X = np.linspace(0, 6, 120)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 120)
    >>> result = fw.diagnose(X, y, "linear", remedies=["more capacity"], splits=5, rounds=5, jobs=1)
    >>> result.diagnosis, result.helped
    ('under-fit', ['more capacity'])
    """
    wanted = (
        remedy_search.NAMES if remedies is None else [remedies] if isinstance(remedies, str) else remedies
    )
    for remedy in wanted:
        check_choice("remedy", remedy, remedy_search.NAMES)
    check_aligned({"the target": y, "the truth": truth})
    check_count(2 if rounds is None else rounds, "rounds", least=2)
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    name = learner if isinstance(learner, str) else type(inner_model(subject.estimator)[1]).__name__
    (own,) = task.variants(subject, train_too=True)
    scores = task.validation(own.tested)
    task.notes += scores.notes()
    task.look_for_leaks([learner])
    inputs = model_input(task, subject)
    if not inputs.converged:
        task.notes.append(f"{name} stopped at max_iter without converging. Raise it, or scale the features.")
    if subject.grid and isinstance(learner, Learner):
        task.notes.append("The estimator is diagnosed with its own settings; its grid is tried as a remedy.")
    hyperparameters = capacity_hyperparameters(subject, int(task.splits.sizes[0].min()), inputs)
    complexity = _complexity(task, subject, hyperparameters)
    trials = remedy_search.trials_for(
        task, subject, hyperparameters, inputs, augment, isinstance(learner, Learner)
    )
    tried = remedy_search.measured(task, own.tested, [trial for trial in trials if trial.name in wanted])
    trivial = scores.best_trivial_rule()
    judgement = Judgement(
        task,
        training=task.training_interval(own.trained),
        validation=scores.estimate("0"),
        trivial=task.intervals(trivial)[0],
        gap=task.gap(own),
        lead=task.gain(trivial, own.tested),
        remedies=tried,
    )
    samples = resampled(task, rounds)
    variance = variance_part(
        task, decompositions(task, subject, [{}], samples, truth)[0], samples.description
    )
    return _joined(name, judgement, variance, learning_part(task, subject), complexity)


def _complexity(
    task: DiagnosisTask, learner: Learner, hyperparameters: Sequence[Hyperparameter]
) -> Findings | None:
    if not hyperparameters:
        return None
    main = hyperparameters[0]
    try:
        return complexity_part(
            ValidationCurve.of(task, learner, main.parameter, main.values, main.own),
            learner,
        )
    except InputError as error:
        task.notes.append(f"There is no complexity curve. {error}")
        return None


def _joined(
    name: str, judgement: Judgement, variance: Findings, learning: Findings, complexity: Findings | None
) -> Findings:
    task, remedies = judgement.task, judgement.ordered()
    curves = [learning, *filter(None, [complexity])]
    scores = {
        "training": judgement.training,
        "validation": judgement.validation,
        "trivial": judgement.trivial,
    }
    labels = ("training rows", "new rows", "new rows, ignoring the features")
    rows: list[list[Cell]] = [list(row) for row in zip(labels, scores.values(), strict=True)]
    overview = TableView(
        name, ["scored on", task.metric.name], rows, f"By {task.splits.description}.", muted=[2]
    )
    tables = [*_remedy_table(task, remedies), overview, *variance.tables()]
    tables += [replace(table, brief=False) for curve in curves for table in curve.tables()]
    charts = [
        *_remedy_chart(task, remedies),
        *(chart for part in (*curves, variance) for chart in part.charts()),
    ]
    return task.findings(
        f"Diagnosis of {name}",
        [*judgement.sentences(name), *learning.verdict()],
        tables,
        charts,
        learner=name,
        diagnosis=judgement.diagnosis,
        **scores,
        gap=judgement.gap.as_estimate(),
        remedies=remedies,
        helped=list(dict.fromkeys(remedy.name for remedy in remedies if remedy.helped)),
        bias_variance=variance,
        learning_curve=learning,
        complexity_curve=complexity,
    )


def _outcome(remedy: remedy_search.Remedy, task: DiagnosisTask) -> str:
    return "yes" if remedy.helped else "it hurt" if remedy.p_adjusted < 1 - task.confidence else ""


def _remedy_table(task: DiagnosisTask, remedies: Sequence[remedy_search.Remedy]) -> list[TableView]:
    rows: list[list[Cell]] = [
        [r.name, r.change, r.gain.as_estimate(), PValue(r.p_adjusted), _outcome(r, task)] for r in remedies
    ]
    columns = ["remedy", "change", f"gain in {task.metric.name}", "adjusted p", "helped"]
    caption = (
        "Paired with the learner on the same splits. Each fold's strength was chosen on the other folds."
    )
    helped = [place for place, remedy in enumerate(remedies) if remedy.helped]
    return [TableView("Remedies", columns, rows, caption, emphasised=helped)] if rows else []


def _remedy_chart(task: DiagnosisTask, remedies: Sequence[remedy_search.Remedy]) -> list[IntervalChart]:
    rows = [IntervalRow(f"{remedy.name}: {remedy.change}", remedy.gain.as_estimate()) for remedy in remedies]
    caption, label = (
        f"Bars are paired {task.bands}; right of the line is better.",
        f"gain in {task.metric.name}",
    )
    chart = IntervalChart(
        "remedies", "What each remedy gained", rows, {"no change": 0.0}, caption=caption, x_label=label
    )
    return [chart] if rows else []
