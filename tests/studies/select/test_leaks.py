"""Rows that belong together stay together, though no group was named."""

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

import foldwise as fw
from foldwise.learners.catalogue import Problem
from foldwise.studies.leaks import found_groups

RANDOM = np.random.default_rng(0)
PERSON = np.repeat(np.arange(80), 5)
# A person is easy to recognise, and that says nothing of a new person's class.
TRAITS = RANDOM.normal(size=(80, 4))[PERSON] + RANDOM.normal(0, 0.05, (400, 4))
PEOPLE = pl.DataFrame(TRAITS, schema=list("abcd"))
Y = RANDOM.integers(2, size=80)[PERSON]
UNEVEN = RANDOM.integers(60, size=400)


def auc(X, y=Y, learner="knn", **options):
    result = fw.select(X, y, {"knn": learner}, **{"splits": 5, "jobs": 1} | options)
    return result.models["knn"]["roc_auc"].value, result


def test_a_repeated_id_becomes_the_group_and_the_verdict_opens_with_it(tmp_path):
    X = PEOPLE.with_columns(patient_id=PERSON)
    value, result = auc(X, out=tmp_path / "run")
    assert value == auc(PEOPLE, groups=PERSON)[0] < 0.65
    assert "80 groups by 'patient_id'" in result.verdict()[0]
    assert "patient_id" not in result.model.columns
    assert fw.load(tmp_path / "run").to_dict() == result.to_dict()


@pytest.mark.parametrize(
    "options",
    [
        {"keep": "patient_id"},
        {"splits": KFold(5, shuffle=True, random_state=0)},
        {"learner": KNeighborsClassifier()},
    ],
)
def test_the_user_is_never_overruled(options):
    assert (
        auc(PEOPLE.with_columns(patient_id=PERSON / 1000 if "learner" in options else PERSON), **options)[0]
        > 0.9
    )


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"CustomerID": UNEVEN}, ["CustomerID"]),
        ({"account_no": [f"A{code}" if code else None for code in UNEVEN]}, ["account_no"]),
        ({"who": PERSON, "year": np.tile(np.arange(40), 10)}, ["who"]),
        ({"patient_id": PERSON, "visit_id": np.minimum(np.arange(400), 398)}, ["visit_id", "patient_id"]),
        ({"user_id": PERSON, "item_id": UNEVEN}, ["user_id"]),
        ({"postcode": UNEVEN + 10_000}, None),
        ({"region_id": UNEVEN % 4}, None),
        ({"key": UNEVEN % 12, "NO": UNEVEN}, None),
        ({"week_no": UNEVEN}, None),
        ({"dose": PERSON / 7}, None),
        ({"order_id": np.arange(400)}, None),
    ],
)
def test_which_columns_are_ids(columns, expected):
    found = found_groups(Problem(PEOPLE.hstack(pl.DataFrame(columns)), Y, "classification"), Y)
    assert (found and found.columns) == expected


VISIT = np.array([np.count_nonzero(UNEVEN[:row] == code) for row, code in enumerate(UNEVEN)])
OF_PERSON = RANDOM.normal(size=(60, 5))[UNEVEN]
NOISE = RANDOM.normal(size=400)


@pytest.mark.parametrize(
    ("columns", "target", "expected"),
    [
        ({"who": UNEVEN}, OF_PERSON[:, 0], ["who"]),
        ({"who": [f"p{code}" for code in UNEVEN]}, OF_PERSON[:, 0], ["who"]),
        ({"who": UNEVEN, "visit": VISIT}, NOISE, ["who"]),
        ({"who": UNEVEN} | dict(zip("vwxyz", OF_PERSON.T, strict=True)), NOISE, ["who"]),
        ({"postcode": UNEVEN, "city": UNEVEN // 6}, OF_PERSON[:, 0] + NOISE, None),
        ({"income": UNEVEN * 997}, OF_PERSON[:, 0], None),
        ({"marks": UNEVEN}, UNEVEN / 6, None),
    ],
)
def test_an_id_with_an_ordinary_name_and_uneven_counts_is_known_by_its_rows(columns, target, expected):
    found = found_groups(Problem(PEOPLE.hstack(pl.DataFrame(columns)), target, "regression"), target)
    assert (found and found.columns) == expected


def test_a_column_that_repeats_only_in_copies_is_no_id():
    once = pl.DataFrame({"rank": RANDOM.permutation(200), "noise": NOISE[:200]})
    target = np.tile(NOISE[200:], 2)
    assert found_groups(Problem(pl.concat([once, once]), target, "regression"), target).columns == []


@pytest.mark.parametrize("role", ["splits", "inner"])
def test_an_id_that_the_users_splitter_ignores_is_noted(role):
    result = auc(PEOPLE.with_columns(patient_id=PERSON), **{role: KFold(3, shuffle=True, random_state=0)})[1]
    assert result.run.groups is None and any("same 'patient_id'" in note for note in result.notes)


def test_noise_entered_twice_scores_as_noise():
    X = np.tile(np.random.default_rng(1).normal(size=(200, 5)), (2, 1))
    value, result = auc(X, np.tile(np.arange(200) % 2, 2))
    assert value < 0.6 and any("200 duplicate rows" in note for note in result.notes)


@pytest.mark.parametrize(("columns", "levels"), [(1, 50), (3, 3), (9, 2), (12, 2)])
@pytest.mark.parametrize("prior", [0.5, 0.05])
def test_repeats_by_chance_are_no_copies(columns, levels, prior):
    random = np.random.default_rng(columns)
    X = random.integers(levels, size=(600, columns))
    y = (random.random(600) < prior).astype(int)
    assert found_groups(Problem(X, y, "classification"), y) is None


def test_the_verdict_names_a_feature_that_gives_the_target_away():
    assert "leak: 'paid'" in auc(PEOPLE.with_columns(paid=Y))[1].verdict()[0]


def test_a_smooth_series_is_no_leak_in_time_but_a_copy_of_it_is():
    day = np.arange(400)
    series = np.cumsum(NOISE + 0.3)
    X = pl.DataFrame({"population": day**1.5, "copy": 2 * series})
    result = fw.select(X, series, ["linear"], time=day, jobs=1)
    assert "leak: 'copy' all but" in result.verdict()[0]
