"""`diagnose`: the verdict, the remedies and the curves behind them."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Unpack

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, check_choice
from foldwise.core.inputs import check_aligned, check_count
from foldwise.learners.augmented import Augment
from foldwise.learners.learner import Learner
from foldwise.report import wording
from foldwise.report.views import Chart, IntervalChart, IntervalRow, TableView
from foldwise.studies.diagnose.capacity import capacity_hyperparameters
from foldwise.studies.diagnose.complexity import ValidationCurve, complexity_part
from foldwise.studies.diagnose.judgement import Judgement
from foldwise.studies.diagnose.learning import learning_part
from foldwise.studies.diagnose.pipelines import inner_model, model_input
from foldwise.studies.diagnose.remedies import NAMES, Remedy, Trial, trials_for, tried_remedies
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.diagnose.variance import decompositions, resampled, variance_part
from foldwise.studies.findings import Findings
from foldwise.studies.leaks import look_for_leaks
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
    wanted = NAMES if remedies is None else [remedies] if isinstance(remedies, str) else remedies
    for remedy in wanted:
        check_choice("remedy", remedy, NAMES)
    check_aligned({"the target": y, "the truth": truth})
    check_count(2 if rounds is None else rounds, "rounds", least=2)
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    name = learner if isinstance(learner, str) else type(inner_model(subject.estimator)[1]).__name__
    (own,) = task.variants(subject, train_too=True)
    scores = task.validation(own.tested)
    task.notes += scores.notes()
    look_for_leaks(task, [learner])
    inputs = model_input(task, subject)
    if not inputs.converged:
        task.notes.append(f"{name} stopped at max_iter without converging. Raise it, or scale the features.")
    capacity = capacity_hyperparameters(task, subject, inputs)
    complexity = None
    if capacity:
        main = capacity[0]
        try:
            curve = ValidationCurve.of(task, subject, main.parameter, main.values, main.own)
            complexity = complexity_part(curve, subject)
        except InputError as error:
            task.notes.append(f"There is no complexity curve. {error}")
    trials = list(trials_for(task, subject, capacity, inputs, augment))
    if subject.grid and isinstance(learner, Learner):
        task.notes.append("The estimator is diagnosed with its own settings; its grid is tried as a remedy.")
        trials.append(Trial("your grid", None, subject, settings=subject.settings(task.seed)))
    trivial = scores.best_trivial_rule()
    judgement = Judgement(
        task,
        training=task.training_interval(own.trained),
        validation=scores.estimate("0"),
        trivial=task.intervals(trivial)[0],
        gap=task.gap(own),
        lead=task.gain(trivial, own.tested),
        remedies=tried_remedies(task, own.tested, [trial for trial in trials if trial.name in wanted]),
    )
    samples = resampled(task, rounds)
    (found,) = decompositions(task, subject, [{}], samples, truth)
    resampling = copy(task)
    resampling.splits = samples
    variance = variance_part(resampling, found)
    return _joined(name, judgement, variance, learning_part(task, subject), complexity)


def _joined(
    name: str, judgement: Judgement, variance: Findings, learning: Findings, complexity: Findings | None
) -> Findings:
    task, remedies = judgement.task, judgement.remedies
    scores = {key: getattr(judgement, key) for key in ("training", "validation", "trivial")}
    labels = ("training rows", "new rows", "new rows, ignoring the features")
    rows = list(zip(labels, scores.values(), strict=True))
    tables = [TableView(name, ["scored on", task.metric.name], rows, brief=not remedies, muted=[2])]
    charts: list[Chart] = []
    if remedies:
        table, chart = _remedy_views(task, remedies)
        tables.insert(0, table)
        charts.append(chart)
    for part in filter(None, [learning, complexity, variance]):
        tables += [replace(table, brief=False) for table in part.tables()[:1]]
        charts += part.charts()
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


def _remedy_views(task: DiagnosisTask, remedies: Sequence[Remedy]) -> tuple[TableView, IntervalChart]:
    rows, bars = [], []
    for remedy in remedies:
        gain = remedy.gain.as_estimate()
        outcome = "helps" if remedy.helped else "hurts" if gain.high < 0 else "unclear"
        rows.append((remedy.name, remedy.change, gain, outcome))
        bars.append(IntervalRow(f"{remedy.name}: {remedy.change}", gain))
    label = f"gain in {task.metric.name}"
    caption = (
        f"Paired with the learner, with {wording.percent(task.confidence)} intervals that allow for the number of "
        "remedies. A tuned remedy is scored on each fold at the value that the other folds chose."
    )
    helped = [place for place, remedy in enumerate(remedies) if remedy.helped]
    table = TableView("Remedies", ["remedy", "change", label, "verdict"], rows, caption, emphasised=helped)
    chart = IntervalChart(
        "remedies", "What each remedy gained", bars, {"no change": 0.0}, caption=caption, x_label=label
    )
    return table, chart
