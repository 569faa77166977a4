"""The winner, as a scikit-learn object and as a file."""

import io
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from xgboost import XGBClassifier

import foldwise as fw
from foldwise.experiment.model_file import dump_estimator, load_estimator

X, CODES = make_classification(150, 4, n_informative=3, n_redundant=0, flip_y=0.3, random_state=0)
Y = np.array(["no", "yes"])[CODES]
TOWNS = np.array(["Cork", "Ayr", "Bath"])[np.where(np.arange(150) % 3, CODES, 2)]
FRAME = pd.DataFrame(
    {"size": X[:, 0], "town": pd.Categorical(TOWNS), "ward": pd.Categorical(10 + np.arange(150) % 4)}
)


@pytest.mark.parametrize(
    ("learner", "y", "cost"),
    [
        ("logistic", Y, "fn=9,fp=1"),
        ("linear_svm", Y, "fn=9,fp=1"),
        (LogisticRegression(), Y, "fn=9,fp=1"),
        ("logistic", np.arange(150) % 3, [[0, 1, 1], [1, 0, 1], [9, 9, 0]]),
    ],
)
def test_the_estimator_predicts_as_the_result_does(learner, y, cost, tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd"))
    result = fw.select(frame, y, [learner], cost=cost, splits=2, inner=2, jobs=1, out=tmp_path / "run")
    predicted = result.predict(frame)
    assert (predicted != result.model.fitted.predict(frame)).any()
    joblib.dump(result.model.estimator, tmp_path / "model")
    refitted = clone(result.model.estimator).fit(frame, y)
    for estimator in (joblib.load(tmp_path / "model"), fw.load(tmp_path / "run").model.estimator, refitted):
        np.testing.assert_array_equal(estimator.predict(frame), predicted)
        assert estimator.score(frame, y) == np.mean(predicted == y)
        assert list(estimator.feature_names_in_) == list("abcd")
        if isinstance(learner, str):
            assert len(estimator[:-1].get_feature_names_out()) == estimator[-1].coef_.shape[1]


@pytest.mark.parametrize(
    "learner",
    [
        XGBClassifier(n_estimators=3),
        LGBMClassifier(n_estimators=3, min_data_per_group=5),
        CatBoostClassifier(iterations=3),
        HistGradientBoostingClassifier(max_iter=3),
        make_pipeline(TargetEncoder(), LogisticRegression()),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_a_saved_model_gets_its_categorical_columns_back_from_a_file(learner, tmp_path):
    result = fw.select(FRAME, Y, [learner], splits=2, jobs=1, out=tmp_path / "run")
    trusted = []
    try:
        fw.predict(tmp_path / "run", FRAME)
    except fw.InputError as refusal:
        trusted = str(refusal).split("'")[1::2]
    assert not any(name.startswith("foldwise") for name in trusted)
    some = FRAME[FRAME.town != "Ayr"]
    (tmp_path / "new.csv").write_text(some.to_csv(index=False) + "0.5,Derry,99\n")
    found = fw.predict(tmp_path / "run", tmp_path / "new.csv", trust=trusted, as_frame=True)
    assert len(found) == len(some) + 1
    np.testing.assert_allclose(found["p_yes"][:-1], result.model.estimator.predict_proba(some)[:, 1])


def load(content, tmp_path, version=sklearn.__version__):
    (tmp_path / "model").write_bytes(content)
    return load_estimator(tmp_path / "model", None, version, ())


def rewritten(content, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return file.getvalue()


@pytest.mark.parametrize(
    ("model", "field", "value"),
    [
        (RandomForestClassifier(2), "left_child", 10**8),
        (RandomForestClassifier(2), "right_child", 0),
        (BaggingClassifier(n_estimators=2, max_features=2), "feature", 2),
        (HistGradientBoostingClassifier(max_iter=2), "right", 10**8),
        (HistGradientBoostingClassifier(max_iter=2), "feature_idx", 4),
        (HistGradientBoostingClassifier(max_iter=2), "is_categorical", 1),
        (KNeighborsClassifier(), "idx_end", 10**8),
    ],
)
def test_a_tree_with_a_bad_index_is_an_error(model, field, value, tmp_path):
    def spoil(name, member):
        array = np.load(io.BytesIO(member)) if name.endswith(".npy") else np.empty(0)
        if field not in (array.dtype.names or ()):
            return member
        array[field][0] = value
        file = io.BytesIO()
        np.save(file, array)
        return file.getvalue()

    content = dump_estimator(model.fit(X, Y))
    np.testing.assert_array_equal(load(content, tmp_path).predict(X), model.predict(X))
    with pytest.raises(fw.InputError, match="trees is damaged"):
        load(rewritten(content, spoil), tmp_path)


def test_boosting_from_another_version_loads_and_the_versions_are_named(tmp_path, caplog):
    model = HistGradientBoostingClassifier(max_iter=2).fit(X, Y)
    old = rewritten(
        dump_estimator(model), lambda _, member: member.replace(b'"sklearn._loss._loss"', b'"_loss"')
    )
    np.testing.assert_array_equal(load(old, tmp_path, "1.8.99").predict(X), model.predict(X))
    assert f"scikit-learn 1.8.99, and this is {sklearn.__version__}" in caplog.text
    with pytest.raises(fw.InputError, match=r"scikit-learn 1\.8\.99, and this is"):
        load(old[:-30], tmp_path, "1.8.99")
