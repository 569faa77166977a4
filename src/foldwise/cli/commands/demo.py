"""foldwise demo"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import foldwise
from foldwise.cli import options
from foldwise.cli.options import option
from foldwise.cli.output import Output, tell

OPTIONS = {
    "Options": [
        options.DETAILS,
        options.JSON,
        option("--report FILE.html", "Where to write; foldwise-demo.html by default.", read=Path),
        options.SEED,
        options.JOBS,
    ],
}


def run(output: Output, **typed: Any) -> None:
    """Run select on scikit-learn's breast cancer data, and write a report."""
    output = replace(output, report=(output.report or Path("foldwise-demo.html")).resolve())
    output.check()
    tell("Tuning and comparing four learners on the Wisconsin breast cancer data.")
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    X = dict(zip(data.feature_names, data.data.T, strict=True))
    y = data.target_names[data.target]
    learners = ["logistic", "tree", "knn", "naive_bayes"]
    output.emit(foldwise.select(X, y, learners, metric=["brier", "roc_auc"], positive="malignant", **typed))
