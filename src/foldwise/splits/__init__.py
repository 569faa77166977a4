"""Ways to split rows into training and test sets, and the splits themselves as data."""

from foldwise.splits.bootstrap import Bootstrap
from foldwise.splits.convert import as_splits
from foldwise.splits.five_by_two import FiveByTwo
from foldwise.splits.forward import ForwardInTime
from foldwise.splits.halves import HalfSplits
from foldwise.splits.holdout import HoldOut
from foldwise.splits.kfold import KFold, RepeatedKFold
from foldwise.splits.leave_one_out import LeaveOneOut
from foldwise.splits.names import parse_scheme
from foldwise.splits.scheme import Scheme, SplitWarning
from foldwise.splits.splits import Splits
from foldwise.splits.three_way import TrainValidationTest

__all__ = [
    "Bootstrap",
    "FiveByTwo",
    "ForwardInTime",
    "HalfSplits",
    "HoldOut",
    "KFold",
    "LeaveOneOut",
    "RepeatedKFold",
    "Scheme",
    "SplitWarning",
    "Splits",
    "TrainValidationTest",
    "as_splits",
    "parse_scheme",
]
