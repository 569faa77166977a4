"""A fitted estimator as a file, written by skops. Nothing is ever unpickled."""

import io
import logging
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import sklearn

from foldwise.core.errors import InputError, listed
from foldwise.core.process_state import recorded_warnings
from foldwise.experiment.checksum import checksum
from foldwise.experiment.failure import Failure
from foldwise.experiment.soundness import check_trees

# What the catalogue's models hold beyond the types that skops trusts. Each is data, and names no code to run.
TRUSTED = frozenset(
    {
        "foldwise.learners.descent.DescentClassifier",
        "foldwise.learners.descent.DescentRegressor",
        "foldwise.learners.fitting.WithClassCodes",
        "foldwise.learners.preprocessing.Encode",
        "foldwise.learners.preprocessing.Prepare",
        "foldwise.learners.seeding.ShuffledFolds",
        "foldwise.learners.taggers.HiddenMarkovTagger",
        "foldwise.learners.taggers.RandomFieldTagger",
        "numpy.dtype",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._dist_metrics.ManhattanDistance64",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
    }
)
# As scikit-learn 1.8 named the module of its losses, and as later versions do.
_LOSS_MODULE = b'"__module__": "_loss"', b'"__module__": "sklearn._loss._loss"'


def dump_estimator(estimator: Any) -> bytes:
    import skops.io

    return skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def _with_todays_names(content: bytes) -> bytes:
    renamed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(renamed, "w") as new:
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, member.replace(*_LOSS_MODULE) if name == "schema.json" else member)
    return renamed.getvalue()


def load_estimator(path: Path, sha256: str | None, saved_with: str, trust: Collection[str]) -> Any:
    """`saved_with` is a version of scikit-learn. `trust` names types that the file may hold besides TRUSTED."""
    import skops.io

    content = path.read_bytes()
    if sha256 not in (None, checksum(content)):
        raise InputError("Cannot load the model: its file is damaged. Run the same select again to refit it.")
    if saved_with != sklearn.__version__:
        versions = f" It was saved with scikit-learn {saved_with}, and this is {sklearn.__version__}."
    else:
        versions = ""
    try:
        with recorded_warnings():
            if saved_with.startswith("1.8.") and not sklearn.__version__.startswith("1.8."):
                content = _with_todays_names(content)
            inside = skops.io.get_untrusted_types(data=content)
            strangers = sorted(set(inside) - TRUSTED - set(trust))
            estimator = None if strangers else skops.io.loads(content, trusted=inside)
        check_trees(estimator)
    except Exception as error:
        raise InputError(
            f"Cannot load the model.{versions} {Failure.of(error).error.rstrip('.')}. "
            "Run the same select again to refit it."
        ) from error
    if strangers:
        raise InputError(
            f"The model holds types that foldwise does not know: {listed(strangers, 20)}.{versions} Loading them can "
            "run their code. If you made this run or trust its source, name each with trust= (--trust on the "
            "command line)."
        )
    if versions:
        logging.getLogger("foldwise").warning("The model may predict differently.%s", versions)
    return estimator
