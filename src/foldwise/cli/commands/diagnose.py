"""foldwise diagnose"""

from ast import literal_eval
from collections.abc import Sequence
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import names, option
from foldwise.cli.output import Output
from foldwise.core.errors import InputError, check_choice

# Each part's function, its fixed arguments, and the options that only some parts take.
_PARTS: dict[str, tuple[str, dict[str, Any], tuple[str, ...]]] = {
    "all": ("diagnose", {}, ("remedies", "rounds")),
    "bias-variance": ("bias_variance", {}, ("rounds",)),
    "learning": ("learning_curve", {}, ()),
    "complexity": ("complexity_curve", {}, ("parameter", "values", "rounds")),
    "l1": ("regularisation_path", {"penalty": "l1"}, ("values",)),
    "l2": ("regularisation_path", {"penalty": "l2"}, ("values",)),
    "epochs": ("epoch_curve", {}, ("epochs",)),
    "convergence": ("convergence", {}, ("epochs",)),
    "criteria": ("select_by_criteria", {}, ("by",)),
}
_WITHOUT_LEARNER = ("l1", "l2", "convergence")


def _value(text: str) -> Any:
    """A number, None, True, False or a tuple as Python writes it; anything else is text."""
    try:
        return literal_eval(text.capitalize() if text.lower() in ("none", "true", "false") else text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return float(text) if text == "inf" else text


def _values(text: str) -> list[Any]:
    return [_value(item) for item in names(text)]


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError("NAME=VALUE, such as max_depth=3")
    return name.strip(), _value(value.strip())


OPTIONS = {
    "Input": [
        options.FILE,
        options.TARGET,
        options.TASK,
        options.POSITIVE,
        options.GROUP,
        options.TIME,
        options.DROP,
        options.KEEP,
        *options.READING,
    ],
    "Learner": [
        option("--learner NAME", "A name from `foldwise learners`, or an import path."),
        option(
            "--set NAME=VALUE",
            "Change a hyperparameter; repeat for more.",
            to="settings",
            read=_setting,
            repeats=True,
        ),
    ],
    "Parts": [
        option("--part PART", f"Only one of: {', '.join(list(_PARTS)[1:])}."),
        option("--parameter NAME", "Draw the complexity curve of this hyperparameter."),
        option("--values A,B", "Its values, or the penalties.", read=_values),
        option("--remedies A,B", "Try only these remedies.", read=names),
        option("--rounds N", "Bootstrap samples for bias and variance.", read=int),
        option("--epochs N", "How long to train.", read=int),
        option("--by NAME", "aic, aicc, bic, mdl, evidence, structural_risk or cv."),
    ],
    "Scoring": [option("--metric M", "By default error, or mse."), *options.FITTING],
    "Output": options.OUTPUT,
}


def run(
    output: Output,
    y: str,
    learner: str | None = None,
    part: str | None = None,
    settings: Sequence[tuple[str, Any]] = (),
    **typed: Any,
) -> None:
    """Say whether a learner under-fits or over-fits, and measure what would help."""
    part = part or ("complexity" if "parameter" in typed else "all")
    check_choice("part", part, _PARTS)
    function, fixed, _ = _PARTS[part]
    for name in typed:
        suited = [other for other, (_, _, own) in _PARTS.items() if name in own]
        if suited and part not in suited:
            raise InputError(f"--{name} goes with --part {' or '.join(suited)}.")
    if learner is None and part not in _WITHOUT_LEARNER:
        raise InputError("Which learner? Name it with --learner; `foldwise learners` lists them.")
    if part == "complexity" and "rounds" in typed:
        typed["decompose"] = True
    chosen = names(learner) if learner and part in ("convergence", "criteria") else learner
    output.emit(getattr(foldwise, function)(None, y, chosen, parameters=dict(settings), **fixed, **typed))
