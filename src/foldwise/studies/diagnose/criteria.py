"""Selection among candidates by information criteria, structural risk or evidence, beside cross-validation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise import theory
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.estimate import Estimate, Undefined
from foldwise.learners.learner import Learner, Setting, describe
from foldwise.report.views import Cell, LineChart, Marker, Series, TableView
from foldwise.studies.diagnose.task import DiagnosisTask
from foldwise.studies.findings import Findings, banded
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


@dataclass(frozen=True)
class _ReadCriteria:
    """The criteria of a fit to all rows, and its structural risk."""

    strength: float | None

    def __call__(self, model: Any, X: Any, y: Any) -> tuple[theory.Criteria, float]:
        found = theory.criteria(model, X, y)
        if found.of == "the features":
            risk, dimension = -found.log_likelihood / found.rows, found.parameters
            bound: float = Undefined("a mixture has no VC bound; give strength=")
        elif found.of == "a class":
            risk, dimension = float(np.mean(model.predict(X) != y)), found.parameters
            bound = theory.vc_bound(risk, found.rows, dimension)
        else:
            risk, dimension = float(np.mean((model.predict(X) - y) ** 2)), found.parameters - 1
            bound = theory.vc_regression_risk(risk, found.rows, dimension)
        return found, bound if self.strength is None else theory.structural_risk(
            risk, dimension, self.strength
        )


def _read_density(model: Any, X: Any, _y: Any) -> float:
    return -float(model.score(X))


def _measure(
    task: DiagnosisTask, name: str, learner: Learner, strength: float | None
) -> dict[str, dict[str, Any]]:
    settings: list[Setting] = learner.settings(task.seed)
    if (likelihood_kind(learner.estimator) == "GaussianMixture") != (task.data.y is None):
        raise InputError(
            "A mixture is a model of the features alone, and takes y=None; other models need a target."
        )
    try:
        fits = task.fit_all_rows(learner, settings, _ReadCriteria(strength))
        if task.data.y is None:
            densities = np.array(task.fit(learner, _read_density, settings))
            scores = [task.design.estimate(row, task.metric) for row in densities]
        else:
            scores = task.intervals(*(variant.tested for variant in task.variants(learner, settings)))
    except InputError as error:
        raise InputError(f"Candidate {quoted(name)}: {error}") from error
    return {
        describe(setting) or name: {
            **{key: getattr(found, key) for key in ("parameters", "log_likelihood", *_WEIGHTED)},
            "structural_risk": risk,
            "cv": score,
        }
        for setting, (found, risk), score in zip(settings, fits, scores, strict=True)
    }


def criteria_part(
    task: DiagnosisTask, learners: Mapping[str, Learner], by: str, strength: float | None
) -> Findings:
    for learner in learners.values():
        likelihood_kind(learner.estimator)  # Refuse before anything is fitted.
    models = {
        label if label == name or len(learners) == 1 else f"{name} ({label})": row
        for name, learner in learners.items()
        for label, row in _measure(task, name, learner, strength).items()
    }
    names, choices, weights = list(models), {}, {}
    for key in TITLES:
        cells = [row[key].value if key == "cv" else row[key] for row in models.values()]
        sign = task.sign if key == "cv" else -1 if key == "log_evidence" else 1
        if lacking := {
            name: c.reason for name, c in zip(names, cells, strict=True) if isinstance(c, Undefined)
        }:
            reason = next(iter(lacking.values()))
            if key == by and len(lacking) == len(names):
                raise InputError(f"No candidate can be chosen by {TITLES[key]}: {reason}.")
            whom = "every candidate" if len(lacking) == len(names) else listed(lacking, 4)
            task.notes.append(f"There is no {TITLES[key]} for {whom}: {reason}.")
        if any(map(math.isfinite, cells)):
            choices[key] = names[int(np.nanargmin(sign * np.array(cells)))]
            if key in _WEIGHTED:
                weights[key] = theory.weights(dict(zip(names, cells, strict=True)), key)
    if by not in choices:
        raise InputError(f"There are too few rows for any candidate to have a finite {TITLES[by]}.")
    if task.groups is not None or task.time_order is not None:
        task.notes.append(
            "The criteria count the rows as independent; only cross-validation respects groups and time."
        )
    tables, charts = _tables(task, models, choices, weights, by), _charts(task, models, choices, weights)
    fields = {"by": by, "best": choices[by], "choices": choices, "weights": weights, "models": models}
    return task.findings("Selection by criteria", _sentences(choices, weights, by), tables, charts, **fields)


def _sentences(choices: Mapping[str, str], weights: Mapping[str, Mapping[str, float]], by: str) -> list[str]:
    best, voters = choices[by], {name: list[str]() for name in choices.values()}
    for key, name in choices.items():
        voters[name] += [TITLES[key]] * (key != by)
    weight = f", with a weight of {weights[by][best]:.2f}" if by in weights else ""
    sentences = [f"By {TITLES[by]}, the choice is {best}{weight}."]
    if agreeing := voters.pop(best):
        sentences.append(f"So it is by {listed(agreeing, quote=False)}.")
    return sentences + [f"By {listed(titles, quote=False)}, it is {name}." for name, titles in voters.items()]


def _tables(
    task: DiagnosisTask,
    models: Mapping[str, Mapping[str, Any]],
    choices: Mapping[str, str],
    weights: Mapping[str, Mapping[str, float]],
    by: str,
) -> list[TableView]:
    def cell(row: Mapping[str, Any], key: str) -> Cell:
        return abs(row[key] - models[choices[key]][key]) if key in weights else row[key]

    headings = (
        TITLES | {key: f"Δ {TITLES[key]}" for key in weights} | {"cv": f"cross-validated {task.metric.name}"}
    )
    rows: list[list[Cell]] = [
        [name, float(row["parameters"]), *(cell(row, key) for key in choices)] for name, row in models.items()
    ]
    caption = "k is the effective number of parameters. Δ is the distance from the best (MDL in bits, evidence in logs)."
    best = [list(models).index(choices[by])]
    values = TableView(
        "Criteria", ["candidate", "k", *(headings[key] for key in choices)], rows, caption, emphasised=best
    )
    shares: list[list[Cell]] = [
        [name, *(round(column[name], 4) for column in weights.values())] for name in models
    ]
    columns = ["candidate", *(TITLES[key] for key in weights)]
    return [
        values,
        TableView("Weights", columns, shares, "Each candidate's share of the support.", emphasised=best),
    ]


def _charts(
    task: DiagnosisTask,
    models: Mapping[str, Mapping[str, Any]],
    choices: Mapping[str, str],
    weights: Mapping[str, Mapping[str, float]],
) -> list[LineChart]:
    names, x = list(models), np.arange(len(models))
    # MDL's weights are BIC's.
    shown = {TITLES[key]: np.array(list(column.values())) for key, column in weights.items() if key != "mdl"}
    support = [Series(title, x, values, style="line+points") for title, values in shown.items()]
    scores: list[Estimate] = [row["cv"] for row in models.values()]
    best = names.index(choices["cv"])
    return [
        LineChart("weights", "Support for each candidate", support, y_limits=(0, 1), x_ticks=names, y_label="weight",
                  caption="BIC and the evidence charge more for a parameter than AIC does."),
        LineChart("cross_validation", "Cross-validation", [banded("validation", x, scores)],
                  [Marker("best", best, scores[best].value)], x_ticks=names, y_label=task.axis,
                  caption=f"The band shows {task.bands}."),
    ]  # fmt: skip
