import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldwise as fw
from foldwise.core.labels import as_labels, positive_class
from foldwise.metrics import accuracy, f1, log_loss, mse, roc_auc

values = st.one_of(
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1),
    st.lists(st.integers(-3, 5000), min_size=1),
    st.lists(st.floats(allow_nan=False), min_size=1),
    st.lists(st.sampled_from([0.0, 1.0, 2.5, -1.0]), min_size=1),
    st.lists(st.text("aB是 ", min_size=1, max_size=3).map(lambda text: text + "."), min_size=1),
    st.lists(st.booleans(), min_size=1),
)


@given(values, st.sampled_from([list, np.array, pd.Series, pl.Series, pa.array]))
def test_labels_decode_to_what_was_given(given, form):
    labels = as_labels(form(given), "y")
    assert [labels.classes[code] for code in labels.codes] == given
    assert list(labels.classes) == sorted(set(given))


@pytest.mark.parametrize("distinct", [3, 6000])
def test_long_columns_of_text_and_numbers(distinct):
    codes = np.random.default_rng(0).integers(distinct, size=1_100_000)
    for column in (codes * 2 - 1, codes[:50_000].astype(str), codes.astype(np.int16)[::2]):
        labels = as_labels(column, "y")
        assert (np.array(labels.classes)[labels.codes] == column).all()


@pytest.mark.parametrize(
    ("classes", "names", "positive"),
    [
        ((0, 1), (), 1),
        ((-1, 1), (), 1),
        ((False, True), (), True),
        (("NO", "Yes"), (), "Yes"),
        (("n", "y"), (), "y"),
        (("否", "是"), (), "是"),
        ((0,), (), 1),
        ((1, 2), (), None),
        (("fraud", "ok"), ("p_fraud",), "fraud"),
        (("fraud", "ok"), ("not_fraud",), None),
        (("fraud", "ok"), ("fraud", "ok"), None),
    ],
)
def test_positive_class(classes, names, positive):
    assert positive_class(classes, None, names) == positive


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: roc_auc([0, 1, 1], [0.1, np.nan, 0.3]), "missing value in row 2"),
        (
            lambda: roc_auc([0, 1], pd.Series([0.1, np.inf], name="s")),
            "Column 's' has an infinite value in row 2",
        ),
        (lambda: roc_auc([0, None], [0.1, 0.2]), "truth has a missing value in row 2"),
        (lambda: roc_auc(pl.Series("y", ["n", None]), [0.1, 0.2]), "Column 'y' has a missing value in row 2"),
        (lambda: roc_auc(pd.Series([0, pd.NA], dtype="Int64"), [0.1, 0.2]), "missing value in row 2"),
        (lambda: roc_auc([0, 1], np.ma.array([0.1, 0.2], mask=[0, 1])), "missing value in row 2"),
        (lambda: roc_auc([0, 1], [0.1, "high"]), "'high', which is not a number, in row 2"),
        (lambda: roc_auc([1, 2], [0.1, 0.2]), "Which class is positive.*1 and 2"),
        (lambda: roc_auc([0, 1], [0.1, 0.2], positive=2), "not among the labels"),
        (lambda: roc_auc([0, 1], [0.1, 0.2, 0.3]), "lengths differ"),
        (lambda: roc_auc([], []), "no rows"),
        (lambda: roc_auc([0, 1], [0.1, 0.2], weights=[1, -1]), "negative weight in row 2"),
        (lambda: roc_auc([0, 1], [0.1, 0.2], weights=[0, 0]), "Every weight"),
        (lambda: mse(pd.Series([1, 2]), pd.Series([1, 2], index=[1, 0])), "indexes.*differ, first in row 1"),
        (lambda: accuracy([1, "1"], [1, 1]), "mixed type.*row 2"),
        (lambda: accuracy([1, 0], ["a", "b"]), "mixed type"),
        (lambda: accuracy([1, 0], [1.0, 0.3]), "holds scores"),
        (lambda: accuracy(np.arange(3000), np.arange(3000)), "3,000 classes.*ids"),
        (lambda: f1([0, 1, 2], [0, 1, 2]), "macro_f1"),
        (lambda: log_loss([0, 1], [0.2, 1.2]), "outside 0 to 1, in row 2"),
        (lambda: log_loss([0, 1], [[0.5, 0.5], [0.2, 0.2]]), "sum to 0.4 in row 2"),
        (lambda: log_loss([0, 1], [[0.5, 0.3, 0.2]] * 2), "3 columns"),
        (lambda: fw.metrics.find_metric("roc_acu"), "Did you mean 'roc_auc'"),
        (lambda: fw.metrics.fbeta([0, 1], [0, 1], beta=-1), "beta"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(fw.InputError, match=message):
        call()


def test_users_arrays_are_left_alone():
    truth, scores = np.array([1, 0, 1]), np.array([0.3, 0.2, 0.1])
    fw.compare(truth, {"a": scores})
    assert scores.tolist() == [0.3, 0.2, 0.1]
    assert scores.flags.writeable


def test_named_columns_are_matched_to_classes_in_any_order():
    table = pd.DataFrame({"p_b": [0.2, 0.7], "p_a": [0.8, 0.3]})
    assert log_loss(["a", "b"], table) == pytest.approx(-np.log([0.8, 0.7]).mean())


def python(code, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_importing_and_help_load_nothing_heavy():
    code = "import sys, foldwise.cli.app as app; app.build_app(); print({'numpy', 'numba', 'polars'} & set(sys.modules))"
    assert python(code).communicate()[0].strip() == "set()"


def test_two_cold_starts_at_once_say_that_they_compile_and_the_next_does_not(tmp_path):
    code = "import foldwise as fw; print(fw.metrics.accuracy([0, 1], [1, 1]))"
    both = [python(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    printed = [process.communicate() for process in both]
    assert [out for out, _ in printed] == ["0.5\n"] * 2
    assert any("Compiling" in err for _, err in printed)
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)).communicate() == ("0.5\n", "")


def test_works_with_nowhere_to_cache():
    code = (
        "from numba.core import caching; caching._CacheLocator.ensure_cache_path = lambda self: open('/', 'w')\n"
        "import foldwise as fw; print(fw.metrics.accuracy([0, 1], [1, 1]))"
    )
    out, err = python(code).communicate()
    assert (out, "Compiling" in err) == ("0.5\n", True)
