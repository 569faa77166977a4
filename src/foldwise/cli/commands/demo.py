"""foldwise demo"""

from pathlib import Path

from foldwise.cli import options


def command(
    as_json: options.Json = False,
    report: options.Report = Path("foldwise-demo.html"),
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
) -> None:
    """Run select on scikit-learn's breast cancer data, and write a report."""
    import sys

    from foldwise.cli.output import emit, session

    with session(report):
        print("Tuning and comparing five learners on the Wisconsin breast cancer data.", file=sys.stderr)
        from sklearn.datasets import load_breast_cancer

        from foldwise.studies.select import select

        data = load_breast_cancer()
        X = dict(zip(data.feature_names, data.data.T, strict=True))
        learners = ["logistic", "tree", "knn", "naive_bayes", "boosting"]
        y = data.target_names[data.target]
        result = select(X, y, learners, positive="malignant", splits="3x5", jobs=jobs, seed=seed)
        emit(result, as_json, report and report.resolve())
