"""Selection among candidates by information criteria, structural risk or evidence, beside cross-validation."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from foldwise import theory
from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, check_choice, counted, listed, quoted
from foldwise.core.estimate import Estimate, Undefined
from foldwise.core.notes import Note, subjects_by_remark
from foldwise.learners.learner import Learner, describe
from foldwise.report.views import TableView
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table
from foldwise.studies.task import by_name
from foldwise.theory.models import likelihood_kind

TITLES = {
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "mdl": "MDL",
    "log_evidence": "evidence",
    "structural_risk": "structural risk",
    "cv": "cross-validation",
}
_WEIGHTED = ("aic", "aicc", "bic", "mdl", "log_evidence")
_LEGEND = "k counts effective parameters. Δ is the distance from the best (MDL in bits, evidence in logs)."


def _read_criteria(strength: float | None, model: Any, X: Any, y: Any) -> dict[str, Any]:
    found = theory.criteria(model, X, y)
    dimension = found.parameters
    if found.of == "the features":
        risk = -found.log_likelihood / found.rows
        bound: float = Undefined("a mixture has no VC bound; give strength=")
    elif found.of == "a class":
        risk = float(np.mean(model.predict(X) != y))
        bound = theory.vc_bound(risk, found.rows, dimension)
    else:
        risk = float(np.mean((model.predict(X) - y) ** 2))
        dimension -= 1
        bound = theory.vc_regression_risk(risk, found.rows, dimension)
    if strength is not None:
        bound = theory.structural_risk(risk, dimension, strength)
    values = {key: getattr(found, key) for key in ("parameters", "log_likelihood", *_WEIGHTED)}
    return values | {"structural_risk": bound}


def _read_density(model: Any, X: Any, _y: Any) -> float:
    return -float(model.score(X))


def _candidates(task: DiagnosisTask, name: str, learner: Learner, strength: float | None) -> dict[str, Any]:
    """The criteria of each setting in the learner's grid."""
    settings = learner.settings(task.seed)
    if (likelihood_kind(learner.estimator) == "GaussianMixture") != (task.data.y is None):
        raise InputError("A mixture models the features alone, and takes y=None; other models need a target.")
    try:
        fits = task.fit_all_rows(learner, settings, partial(_read_criteria, strength))
        if task.data.y is None:
            densities = np.array(task.fit(learner, _read_density, settings))
            scores = [task.design.estimate(row, task.metric) for row in densities]
        else:
            scores = task.intervals(*(variant.tested for variant in task.variants(learner, settings)))
    except InputError as error:
        raise InputError(f"Candidate {quoted(name)}: {error}") from error
    labels = [describe(setting) or name for setting in settings]
    return {label: row | {"cv": score} for label, row, score in zip(labels, fits, scores, strict=True)}


@takes_table()
def select_by_criteria(
    X: Any = None,
    y: Column | None = None,
    candidates: Any = None,
    *,
    by: str = "bic",
    strength: float | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Choose among linear, logistic or Gaussian mixture models by information criteria, beside cross-validation.

    Args:
        X, y: The features and the target. Mixtures take y=None.
        candidates: A dict or list of learners. Each setting in a learner's grid is a candidate.
        by: The criterion that decides: aic, aicc, bic, mdl, evidence, structural_risk or cv.
        strength: Makes the structural risk the training loss + strength × parameters, in place of Vapnik's bound.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        The `best` candidate, each criterion's `choices` and `weights`, and in `models` every candidate's values.

    >>> from sklearn.linear_model import Ridge
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> candidates = {"weak penalty": Ridge(1), "strong penalty": Ridge(1000)}
    >>> fw.select_by_criteria(X, y, candidates, splits=5, jobs=1).best
    'weak penalty'
    """
    by = "log_evidence" if by == "evidence" else str(by).lower()
    check_choice("criterion", by, TITLES)
    specs = by_name(candidates, "candidates")
    task = diagnosis_task(X, y, specs.values(), options, for_classes="log_loss", needs_target=False)
    learners = {name: task.learner(spec) for name, spec in specs.items()}
    for learner in learners.values():
        likelihood_kind(learner.estimator)  # Refuse before anything is fitted.
    models = {
        label if label == name or len(learners) == 1 else f"{name} ({label})": row
        for name, learner in learners.items()
        for label, row in _candidates(task, name, learner, strength).items()
    }
    choices, weights = {}, {}
    for key, title in TITLES.items():
        values = {name: row[key].value if key == "cv" else row[key] for name, row in models.items()}
        if lacking := [name for name, value in values.items() if isinstance(value, Undefined)]:
            reason = values[lacking[0]].reason
            if key == by and len(lacking) == len(models):
                raise InputError(f"No candidate can be chosen by {title}: {reason}.")
            whom = "any candidate" if len(lacking) == len(models) else listed(lacking, 4)
            note = f"There is no {title} for {whom}: {reason}."
            task.notes.append(note if key == by else Note(note, "detail"))
        if any(map(math.isfinite, values.values())):
            sign = {"cv": task.sign, "log_evidence": -1}.get(key, 1)
            choices[key] = list(models)[int(np.nanargmin([sign * value for value in values.values()]))]
            if key in _WEIGHTED:
                weights[key] = theory.weights(values, key)
    if by not in choices:
        raise InputError(f"There are too few rows for any candidate to have a finite {TITLES[by]}.")
    if task.groups is not None or task.time_order is not None:
        task.notes.append("Of these criteria, only cross-validation respects groups and time.")
    best = choices[by]
    weight = f", with a weight of {weights[by][best]:.2f}" if by in weights else ""
    sentence = f"Use {best}: of {counted(len(models), 'candidate')} it is the best by {TITLES[by]}{weight}."
    tables = _tables(models, {by: best} | choices, weights, f"cross-validated {task.metric.name}")
    charts = _charts(task, models, choices["cv"], weights)
    fields = {"by": by, "best": best, "choices": choices, "weights": weights, "models": models}
    return task.findings("Selection by criteria", [sentence], tables, charts, **fields)


def _tables(models: dict[str, Any], choices: dict[str, str], weights: dict[str, Any], cv: str) -> list[Any]:
    """`cv` heads the cross-validated scores. Only the chosen candidates are printed, the first choice first."""
    headings = TITLES | {key: f"Δ {TITLES[key]}" for key in weights} | {"cv": cv}
    values: list[list[Any]] = []
    shares = []
    for name, row in models.items():
        distances = {key: abs(row[key] - models[choices[key]][key]) for key in weights}
        values.append([name, float(row["parameters"]), *((row | distances)[key] for key in choices)])
        shares.append([name, *(f"{own[name]:.1%}" for own in weights.values())])
    voters = subjects_by_remark((TITLES[key], name) for key, name in choices.items())
    chosen = [[name, models[name]["cv"], ", ".join(titles)] for name, titles in voters.items()]
    columns = ["candidate", "k", *(headings[key] for key in choices)]
    return [
        TableView("Criteria", columns, values, _LEGEND, brief=False),
        TableView("Choices", ["candidate", cv, "best by"], chosen),
        TableView("Weights", ["candidate", *(TITLES[key] for key in weights)], shares, brief=False),
    ]


def _charts(task: DiagnosisTask, models: dict[str, Any], best: str, weights: dict[str, Any]) -> list[Any]:
    curves = task.curves("", list(models), validation=[row["cv"] for row in models.values()])
    validation = replace(curves, marked={"best": list(models).index(best)})
    # MDL's weights are BIC's.
    lines = {TITLES[key]: list(map(Estimate, own.values())) for key, own in weights.items() if key != "mdl"}
    support = replace(curves, lines=lines, y_label="weight").chart("weights", "Support for each candidate")
    support = replace(
        support, y_limits=(0, 1), caption="BIC and evidence charge more than AIC for a parameter."
    )
    return [support, validation.chart("cross_validation", "Cross-validation")]
