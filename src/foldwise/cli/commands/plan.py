"""foldwise plan"""

from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import argument, names, option
from foldwise.cli.output import Output


def _rates(text: str) -> list[float]:
    try:
        return [float(item) for item in names(text)]
    except ValueError:
        raise ValueError("one number or two, such as 0.85,0.88") from None


OPTIONS = {
    "The question": [
        option("--width X", "Rows for an interval this wide, high minus low.", read=float),
        option("--difference X", "Rows to find a difference this large.", read=float),
        option("--rows N", "What this many rows can show.", read=int),
        option("--power X", "The chance of finding the difference; 0.8 by default.", read=float),
        option("--metric M", "The metric; accuracy by default."),
        option("--comparisons N", "Pairs that will be tested.", read=int),
        option("--candidates N", "Also bound this many models at once.", read=int),
        options.CONFIDENCE,
    ],
    "From stated rates": [
        option("--rate X[,Y]", "The expected score of one model or two.", read=_rates),
        option("--disagreement X", "Share of rows that just one model gets right.", read=float),
        option("--positives X", "Share of positive rows.", read=float),
        option("--correlation X", "Of two models' scores, for roc_auc.", read=float),
        option("--sd X", "Deviation of a row's score or difference, for a mean.", read=float),
        option("--group-size X", "Rows in a group.", read=float),
        option("--icc X", "Correlation within a group.", read=float),
    ],
    "From a pilot": [
        argument("[FILE]..."),
        *options.PREDICTIONS,
        option("--threshold X", "Scores at or above X are positive.", read=float),
        *options.READING,
        options.SEED,
    ],
    "Output": options.OUTPUT,
}


def run(output: Output, data: tuple[str, ...], **typed: Any) -> None:
    """How many test rows do I need? From stated rates, or from a pilot.

    FILE holds a pilot's predictions, as for compare.
    """
    pilot: dict[str, Any] = {"data": data} if data else {}
    output.emit(foldwise.plan(**pilot, **typed))
