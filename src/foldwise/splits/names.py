"""Schemes by name, as the command line takes them."""

import re
from collections.abc import Callable

from foldwise.core.errors import InputError, quoted
from foldwise.splits.bootstrap import Bootstrap
from foldwise.splits.five_by_two import FiveByTwo
from foldwise.splits.forward import ForwardInTime
from foldwise.splits.halves import HalfSplits
from foldwise.splits.holdout import HoldOut
from foldwise.splits.kfold import KFold
from foldwise.splits.leave_one_out import LeaveOneOut
from foldwise.splits.scheme import Scheme
from foldwise.splits.three_way import TrainValidationTest

EXAMPLES = "kfold:10, 3x10, 5x2, loo, holdout:0.2, 20xholdout:0.2, three-way:0.2,0.2, bootstrap:200 or time:5"

# Each scheme with the settings that may follow the colon, in order.
_SCHEMES: dict[str, tuple[Callable[..., Scheme], tuple[str, ...]]] = {
    "kfold": (KFold, ("folds",)),
    "holdout": (HoldOut, ("test",)),
    "threeway": (TrainValidationTest, ("validation", "test")),
    "loo": (LeaveOneOut, ()),
    "leaveoneout": (LeaveOneOut, ()),
    "bootstrap": (Bootstrap, ("repeats",)),
    "time": (ForwardInTime, ("folds", "gap", "window")),
    "halves": (HalfSplits, ("halvings", "repeats", "test")),
}
_REPEATABLE = ("kfold", "holdout", "threeway")
_NUMBER = r"\d{0,9}\.?\d{1,20}(?:e-\d{1,2})?"
_NAME = re.compile(rf"(?:(\d{{1,9}})x)?(?:([a-z]+):?)?({_NUMBER}(?:,{_NUMBER})*)?")


def parse_scheme(text: str) -> Scheme:
    """The scheme that a name stands for, as `--splits` reads it.

    Args:
        text: A name such as "kfold:10", "3x10", "5x2", "loo", "holdout:0.2", "bootstrap:200" or "time:5".

    >>> fw.splits.parse_scheme("3x10") == fw.splits.KFold(10, repeats=3)
    True
    """
    plain = re.sub(r"\s|(?<=[a-z])[-_](?=[a-z])", "", text.lower().replace("×", "x"))
    if plain in ("5x2", "5x2cv"):
        return FiveByTwo()
    match = _NAME.fullmatch(plain)
    repeats, word, numbers = match.groups() if match else (None, None, None)
    word = word or ("kfold" if numbers else "")
    values = [
        int(number) if number.isdigit() else float(number) for number in (numbers or "").split(",") if number
    ]
    if word not in _SCHEMES or len(values) > len(_SCHEMES[word][1]) or (repeats and word not in _REPEATABLE):
        raise InputError(f"The splits {quoted(text)} are not understood. Write, for example, {EXAMPLES}.")
    build, settings = _SCHEMES[word]
    options = dict(zip(settings, values, strict=False))
    if repeats:
        options["repeats"] = int(repeats)
    return build(**options)
