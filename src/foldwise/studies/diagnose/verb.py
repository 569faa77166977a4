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
from foldwise.studies.diagnose import remedies as trying
from foldwise.studies.diagnose.anatomy import core_of, inputs_of
from foldwise.studies.diagnose.complexity import Curve, complexity_part
from foldwise.studies.diagnose.judgement import Judgement
from foldwise.studies.diagnose.knobs import Knob, knobs_of
from foldwise.studies.diagnose.learning import learning_part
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
    """Says whether a learner under-fits or over-fits, and measures what would help.

    learner:   an estimator, a pipeline, a `Learner` or a catalogue name. It is diagnosed as it is, untuned
    remedies:  the names of those to try; all that apply by default
    augment:   a function (X, y, rng) that returns an enlarged training set; jitter by default
    rounds:    bootstrap samples for the bias-variance decomposition
    truth:     the noise-free target, if it is known, to separate noise from bias
    options:   metric, splits, groups, time, positive, task, keep, parameters, confidence, jobs, seed

    The result has `diagnosis`, `remedies`, `training`, `validation`, `bias_variance`, `learning_curve`
    and `complexity_curve`.
    """
    wanted = trying.NAMES if remedies is None else [remedies] if isinstance(remedies, str) else remedies
    for remedy in wanted:
        check_choice("remedy", remedy, trying.NAMES)
    check_aligned({"the target": y, "the truth": truth})
    check_count(2 if rounds is None else rounds, "rounds", least=2)
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    name = learner if isinstance(learner, str) else type(core_of(subject.estimator)[1]).__name__
    (own,) = task.variants(subject, train_too=True)
    scores = task.validation(own.tested)
    task.notes += scores.notes()
    task.look_for_leaks([learner])
    inputs = inputs_of(task, subject)
    if not inputs.converged:
        task.notes.append(f"{name} stopped at max_iter without converging. Raise it, or scale the features.")
    if subject.grid and isinstance(learner, Learner):
        task.notes.append("The estimator is diagnosed with its own settings; its grid is tried as a remedy.")
    knobs = knobs_of(subject, int(task.splits.sizes[0].min()), inputs)
    complexity = _complexity(task, subject, knobs)
    trials = trying.trials_for(task, subject, knobs, inputs, augment, isinstance(learner, Learner))
    tried = trying.measured(task, own.tested, [trial for trial in trials if trial.name in wanted])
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


def _complexity(task: DiagnosisTask, learner: Learner, knobs: Sequence[Knob]) -> Findings | None:
    if not knobs:
        return None
    try:
        return complexity_part(
            Curve.of(task, learner, knobs[0].parameter, knobs[0].values, knobs[0].own), learner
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


def _outcome(remedy: trying.Remedy, task: DiagnosisTask) -> str:
    return "yes" if remedy.helped else "it hurt" if remedy.p_adjusted < 1 - task.confidence else ""


def _remedy_table(task: DiagnosisTask, remedies: Sequence[trying.Remedy]) -> list[TableView]:
    rows: list[list[Cell]] = [
        [r.name, r.change, r.gain.as_estimate(), PValue(r.p_adjusted), _outcome(r, task)] for r in remedies
    ]
    columns = ["remedy", "change", f"gain in {task.metric.name}", "adjusted p", "helped"]
    caption = (
        "Paired with the learner on the same splits. Each fold's strength was chosen on the other folds."
    )
    helped = [place for place, remedy in enumerate(remedies) if remedy.helped]
    return [TableView("Remedies", columns, rows, caption, emphasised=helped)] if rows else []


def _remedy_chart(task: DiagnosisTask, remedies: Sequence[trying.Remedy]) -> list[IntervalChart]:
    rows = [IntervalRow(f"{remedy.name}: {remedy.change}", remedy.gain.as_estimate()) for remedy in remedies]
    caption, label = (
        f"Bars are paired {task.bands}; right of the line is better.",
        f"gain in {task.metric.name}",
    )
    chart = IntervalChart(
        "remedies", "What each remedy gained", rows, {"no change": 0.0}, caption=caption, x_label=label
    )
    return [chart] if rows else []
