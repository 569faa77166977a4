import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval import scheme as schemes

import foldwise as fw
from foldwise.metrics import find_metric

TRUTH = [["B-PER", "I-PER", "O", "B-LOC"], ["B-LOC", "O"], ["O"]]
TAGS = [["B-PER", "I-PER", "O", "B-PER"], ["I-LOC", "O"], ["B-LOC"]]
WELL_FORMED = {"IOB2": ("B", "BI", "BII"), "IOBES": ("S", "BE", "BIE"), "BILOU": ("U", "BL", "BIL")}


def noisy_corpus(seed, scheme):
    rng, shapes = np.random.default_rng(seed), WELL_FORMED[scheme]
    pieces = [["O"], *([f"{prefix}-{kind}" for prefix in shape] for shape in shapes for kind in ("a", "b-c"))]
    every = sorted({tag for piece in pieces for tag in piece})
    truth = [
        [tag for at in rng.integers(len(pieces), size=rng.integers(1, 6)) for tag in pieces[at]]
        for _ in range(60)
    ]
    return truth, [
        [every[rng.integers(len(every))] if rng.random() < 0.3 else tag for tag in tags] for tags in truth
    ]


@pytest.mark.parametrize("scheme", WELL_FORMED)
@pytest.mark.parametrize("name", ["f1", "precision", "recall"])
def test_strict_schemes_agree_with_seqeval(scheme, name):
    for seed in range(4):
        truth, tags = noisy_corpus(seed, scheme)
        theirs = getattr(seqeval, f"{name}_score")(
            truth, tags, mode="strict", scheme=getattr(schemes, scheme)
        )
        assert getattr(fw.metrics, f"span_{name}")(truth, tags, scheme=scheme) == pytest.approx(theirs)


any_tag = st.sampled_from(["O", *(f"{prefix}-{kind}" for prefix in "BIES" for kind in "xy")])


@given(st.lists(st.lists(st.tuples(any_tag, any_tag), max_size=8), max_size=6))
def test_conllevals_rule_agrees_with_seqeval_on_any_tags(pairs):
    truth, tags = ([*([pair[side] for pair in sentence] for sentence in pairs), ["B-x"]] for side in (0, 1))
    assert fw.metrics.span_f1(truth, tags) == pytest.approx(seqeval.f1_score(truth, tags))
    assert fw.metrics.token_accuracy(truth, tags) == pytest.approx(seqeval.accuracy_score(truth, tags))


def test_the_first_span_of_all_may_open_with_an_inside_tag():
    assert fw.metrics.span_f1([["O", "B-a"]], [["O", "I-a"]]) == 1


def test_a_span_ends_with_its_sentence():
    assert fw.metrics.span_precision([["B-a"], ["B-a"]], [["B-a"], ["I-a"]]) == 1
    assert fw.metrics.span_precision([["B-a"], [], ["B-a"]], [["B-a"], [], ["I-a"]], scheme="bio") == 1
    assert fw.metrics.span_recall([["B-a"], [], ["B-a"]], [["B-a"], [], ["I-a"]], scheme="bio") == 0.5


def test_one_type_and_options_in_the_name():
    assert fw.metrics.span_f1(TRUTH, TAGS) == pytest.approx(4 / 7)
    assert fw.metrics.span_f1(TRUTH, TAGS, type="PER") == pytest.approx(2 / 3)
    assert find_metric("span_f1:iob2")(TRUTH, TAGS) == pytest.approx(1 / 3)
    assert find_metric("span_recall(type=LOC)")(TRUTH, TAGS) == 0.5
    assert find_metric("span_f1:bio").name == "span_f1(scheme=IOB2)"


def test_a_whole_weight_is_a_repeated_sentence():
    repeated = fw.metrics.span_f1([TRUTH[0], *TRUTH[:2]], [TAGS[0], *TAGS[:2]])
    assert fw.metrics.span_f1(TRUTH, TAGS, weights=[2, 1, 0]) == pytest.approx(repeated)


@pytest.mark.parametrize(
    "form", [tuple, pd.Series, pl.Series, pa.array, lambda rows: list(map(np.array, rows))]
)
def test_any_column_of_lists_will_do(form):
    assert fw.metrics.span_f1(form(TRUTH), form(TAGS)) == pytest.approx(4 / 7)
    assert fw.compare(form(TRUTH), {"a": form(TAGS)}).models["a"]["span_f1"].value == pytest.approx(4 / 7)


def test_more_tags_than_fit_in_a_byte():
    truth = [[f"B-{kind}", f"I-{kind}"] for kind in range(400)]
    assert fw.metrics.span_f1(truth, [*truth[:300], *truth[:100]]) == 0.75


def test_no_span_is_undefined_and_not_zero():
    with pytest.warns(fw.UndefinedWarning, match="no span is predicted"):
        assert math.isnan(fw.metrics.span_precision([["B-a"]], [["O"]]))
    assert fw.metrics.span_f1([["B-a"]], [["O"]]) == fw.metrics.span_f1([["O"]], [["B-a"]]) == 0


@pytest.mark.parametrize(
    ("truth", "tags", "options", "message"),
    [
        (
            TRUTH,
            [*TAGS[:1], ["O"], ["O", "O"]],
            {},
            "sentence 2: 2 tokens in the truth and 1 in the predictions, so token 2",
        ),
        (TRUTH, TAGS[:2], {}, "3 sentences in the truth and 2"),
        (
            [["O"], ["O", "NOUN"]],
            [["O"], ["O", "O"]],
            {},
            "sentence 2, token 2: the tag 'NOUN'.*token_accuracy",
        ),
        ([["O", "O"]], [["O", "IN"]], {}, "the predictions, sentence 1, token 2: the tag 'IN'"),
        ([["B-a"]], [["S-a"]], {"scheme": "IOB2"}, "token 1: the tag 'S-a' does not fit IOB2"),
        (
            [["O", "I-a"]],
            [["O", "O"]],
            {"scheme": "IOB2"},
            "truth, sentence 1, token 2: the tag 'I-a' continues no span",
        ),
        (
            [["S-a", "B-a", "I-a"]],
            [["O"] * 3],
            {"scheme": "IOBES"},
            "token 2: the tag 'B-a' opens a span that is never",
        ),
        ([["O", None]], [["O", "O"]], {}, "token 2: the tag is missing"),
        ([[0, 1]], [[0, 1]], {}, "is not text"),
        (["B-a", "O"], ["B-a", "O"], {}, "Wrap a single sentence"),
        ([[]], [[]], {}, "no tokens"),
        (TRUTH, TAGS, {"scheme": "IOB3"}, "Did you mean 'IOB2'"),
        (TRUTH, TAGS, {"type": "per"}, "Did you mean 'PER'"),
        (TRUTH, TAGS, {"positive": "PER"}, "take no 'positive'"),
    ],
)
def test_refusals(truth, tags, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.metrics.span_f1(truth, tags, **options)


def test_the_hard_cases(cases):
    given = cases["tags-without-prefix"]["input"]
    with pytest.raises(fw.InputError, match=r"'NOUN'.*token_accuracy"):
        fw.metrics.span_f1(given["y_true"], given["y_pred"])
    assert fw.metrics.token_accuracy(given["y_true"], given["y_pred"]) == 3 / 4

    given, wanted = cases["tags-orphan-inside"]["input"], cases["tags-orphan-inside"]["expected"]
    for scheme, mode in ((given["scheme"], "strict"), (None, "lenient")):
        result = fw.compare(
            given["y_true"], {"a": given["y_pred"]}, metric="span_f1", scheme=scheme
        ).to_dict()
        assert result["models"]["a"]["span_f1"]["value"] == pytest.approx(wanted[mode]["value"])
        assert mode in result["notes"][0] and "1 malformed span in a" in result["notes"][0]

    given = cases["tags-malformed-truth"]["input"]
    with pytest.raises(fw.InputError, match="sentence 1, token 3: the tag 'B-ORG'"):
        fw.metrics.span_f1(given["y_true"], given["y_pred"], scheme=given["scheme"])
