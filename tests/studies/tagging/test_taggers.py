import sys
from itertools import product

import numpy as np
import pytest
from seqeval.metrics import f1_score
from sklearn.base import BaseEstimator

import foldwise as fw
from benchmarks.recovery import tagged
from foldwise.learners.taggers import HiddenMarkovTagger, RandomFieldTagger

SYSTEMS = "arcada,drexel_cci,flytxt,mic_cis,sjtu_adapt,spinningbytes,uh_ritual"


def corpus(sentences=60):
    """A name is a place after "in" and a person after "met"; only the context tells."""
    rng, words, tags = np.random.default_rng(0), [], []
    for _ in range(sentences):
        place, name = rng.integers(2), f"Name{rng.integers(1000)}"
        words.append(["we", "in" if place else "met", name, "today"])
        tags.append(["O", "O", "B-LOC" if place else "B-PER", "O"])
    return words, tags


def write(path, *columns):
    lines = (
        "".join(" ".join(row) + "\n" for row in zip(*rows, strict=True))
        for rows in zip(*columns, strict=True)
    )
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def outputs():
    truth, models = tagged(np.random.default_rng(0), 200, (0.97, 0.9))
    return truth.tolist(), {name: tags.tolist() for name, tags in zip("ab", models, strict=True)}


def test_the_paired_interval_is_that_of_resampled_sentences(outputs):
    truth, models = outputs
    pair = fw.compare(truth, models, metric="span_f1", method="bootstrap").to_dict()["pairs"][0]
    assert pair["difference"] == pytest.approx(f1_score(truth, models["a"]) - f1_score(truth, models["b"]))
    true, a, b = (np.array(tags) == "B-X" for tags in (truth, *models.values()))
    draws = np.random.default_rng(1).integers(200, size=(4_000, 200))
    f1 = [2 * (true & m).sum(1)[draws].sum(1) / (true.sum(1) + m.sum(1))[draws].sum(1) for m in (a, b)]
    assert [pair["low"], pair["high"]] == pytest.approx(np.quantile(f1[0] - f1[1], [0.025, 0.975]), abs=0.006)


def test_copies_of_a_sentence_in_one_group_add_no_certainty(outputs):
    truth, models = outputs

    def width(copies, groups):
        copied = {name: tags * copies for name, tags in models.items()}
        test = fw.compare(truth * copies, copied, metric="span_f1", groups=groups).pairs[0].test
        return test.high - test.low

    assert width(4, list(range(200)) * 4) == pytest.approx(width(1, None), rel=0.02)
    assert width(4, None) == pytest.approx(width(1, None) / 2, rel=0.1)


def test_subgroups_gate_and_page(outputs):
    truth, models = outputs
    result = fw.compare(truth, models, by=["news"] * 50 + ["chat"] * 150, baseline="b")
    assert (result.best, result.tied, result.gate.passed) == ("a", ["a"], True)
    news = result.to_dict()["by"]["news"]["models"]["a"]["span_f1"]["value"]
    assert news == pytest.approx(f1_score(truth[:50], models["a"][:50]))
    assert "Spans by type" in result.to_html()


def test_tags_without_spans_are_scored_by_token():
    result = fw.compare(
        [["DET", "NOUN"], ["VERB", "ADV"]], {"a": [["DET", "NOUN"], ["VERB", "ADJ"]]}
    ).to_dict()
    assert result["metric"] == "token_accuracy" and result["models"]["a"]["token_accuracy"]["value"] == 0.75


@pytest.mark.parametrize(
    ("options", "message"), [({"metric": "f1"}, "These do: span_f1"), ({"threshold": 0.5}, "no 'threshold'")]
)
def test_options_for_rows_are_refused(outputs, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.compare(*outputs, **options)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("file", "names"), [("conll2000_output.conll", "predicted"), ("wnut17_test_7systems.conll", SYSTEMS)]
)
def test_published_outputs(cli, data, expected, file, names, strict):
    result = cli("compare", data / file, "--names", names, "--json", *["--scheme", "IOB2"] * strict).json()
    assert list(result["models"]) == names.split(",") and result["best"] in result["tied"]
    for name, found in result["spans"].items():
        wanted = expected["files"][file]["checks"][f"chunks{'_strict' * strict}:{name}"]["value"]
        for measure in ("precision", "recall", "f1"):
            assert result["models"][name][f"span_{measure}"]["value"] == pytest.approx(
                wanted[measure], rel=1e-9
            )
        for own, theirs in [
            (found, wanted),
            *((found["by_type"][k], v) for k, v in wanted.get("by_type", {}).items()),
        ]:
            assert [own[key] for key in ("true", "found", "correct")] == [
                theirs[key] for key in ("gold", "found", "correct")
            ]
        if not strict:
            assert (result["tokens"], result["rows"]) == (wanted["tokens"], wanted["sentences"])
            assert result["models"][name]["token_accuracy"]["value"] == pytest.approx(
                wanted["token_accuracy"]
            )


def test_every_layout_of_files_gives_the_same_result(cli, tmp_path, outputs):
    truth, models = outputs
    words, (a, b) = [["w"] * len(tags) for tags in truth], models.values()
    layouts = [
        [write(tmp_path / "all.conll", words, truth, a, b), "--names", "a,b"],
        [
            write(tmp_path / "mixed.txt", words, b, a, truth),
            "--truth",
            4,
            "--models",
            "a=3,b=2",
            "--scheme",
            "conlleval",
        ],
        [write(tmp_path / "a.conll", words, truth, a), write(tmp_path / "b.conll", words, truth, b)],
        [
            write(tmp_path / "gold.iob", words, truth),
            write(tmp_path / "a.iob", words, a),
            write(tmp_path / "b.iob", words, b),
        ],
    ]
    wanted = fw.compare(truth, models).to_dict()
    for arguments in layouts:
        result = cli("compare", *arguments, "--json").json()
        assert (result["models"], result["pairs"]) == (wanted["models"], wanted["pairs"])
    for arguments, message in [
        (["compare", tmp_path / "gold.iob"], "no predictions to score"),
        (["compare", tmp_path / "all.conll", "--truth", 7], "they run from 1 to 4"),
        (["compare", tmp_path / "all.conll", "--group", 2], "changes within a sentence"),
        (["compare", tmp_path / "a.conll", write(tmp_path / "c.conll", words, a, b)], "the true tag differs"),
        (["select", tmp_path / "all.conll"], "Name the true ones with --target"),
        (["select", tmp_path / "gold.iob", "--cost", "fn=2,fp=1"], "take no 'cost'"),
    ]:
        outcome = cli(*arguments)
        assert outcome.status == 2 and message in outcome.err


def test_the_markov_tagger_finds_the_likeliest_path():
    words = [["a", "b", "a"], [], ["b", "b"], ["a", "c"], ["c", "a", "b"]]
    tagger = HiddenMarkovTagger(0.5).fit(
        words, [["X", "Y", "Y"], [], ["Y", "X"], ["X", "X"], ["X", "Y", "X"]]
    )
    assert tagger.steps_[-1] == pytest.approx([3.5 / 5, 1.5 / 5]) and tagger.steps_[1] == pytest.approx(
        [2.5 / 4, 1.5 / 4]
    )
    sentence = ["b", "a", "new", "c", "b"]

    def chance(path):
        emitted = tagger.emissions_[path, [tagger.words_.get(word, 0) for word in sentence]]
        return emitted.prod() * tagger.steps_[(-1, *path[:-1]), path].prod()

    nothing, found = tagger.predict([[], sentence])
    best = max(map(chance, product((0, 1), repeat=5)))
    assert nothing == [] and chance(tuple(map("XY".index, found))) == pytest.approx(best)


def test_select_prefers_the_tagger_that_sees_context(cli, tmp_path):
    words, tags = corpus()
    result = fw.select(words, tags, jobs=1)
    assert (result.best, result.tied) == ("crf", ["crf"])
    assert result.predict([["we", "in", "Oslo7", "today"], []]) == [["O", "O", "B-LOC", "O"], []]
    from_file = cli("select", write(tmp_path / "a.conll", words, tags), "--jobs", 1, "--json").json()
    assert from_file["models"] == result.to_dict()["models"]


def test_taggers_have_a_run_folder(tmp_path):
    words, tags = corpus(30)
    result = fw.select(words, tags, splits=3, scheme="IOB2", jobs=1, out=tmp_path / "run")
    assert fw.load(tmp_path / "run").to_dict() == result.to_dict()
    assert fw.predict(tmp_path / "run", [["we", "in", "Oslo7", "today"]]) == [["O", "O", "B-LOC", "O"]]
    lines = result.out_of_fold().filter(model="hmm", split=0)
    rescored = fw.load(tmp_path / "run", "span_f1(type=PER)").fold_scores()["hmm"][0]
    true, said = (
        [[tag.replace("B-LOC", "O") for tag in row] for row in lines[c]] for c in ("truth", "prediction")
    )
    assert rescored == pytest.approx(f1_score(true, said))


class Memory(BaseEstimator):
    def fit(self, X, y):
        self.seen_ = dict(zip(map(tuple, X), y, strict=True))

    def predict(self, X):
        return [self.seen_.get(tuple(words), ["O"] * len(words)) for words in X]


def test_no_group_is_on_both_sides():
    words, tags = [[f"w{at}"] for at in range(30)] * 2, [["B-a"]] * 60

    def recall(groups):
        result = fw.select(words, tags, Memory(), metric="span_recall", groups=groups, jobs=1)
        return result.standings.value("Memory")

    assert recall(list(range(30)) * 2) == 0 and recall(None) > 0.5


def test_a_grid_is_tuned_within_the_training_sentences():
    learners = {
        "tuned": fw.Learner(RandomFieldTagger(), {"l1": [1e4, 0.0]}),
        "blunt": RandomFieldTagger(l1=1e4),
    }
    result = fw.select(*corpus(30), learners, splits=3, jobs=1)
    assert (result.standings.value("tuned"), result.model.estimator.l1) == (1, 0) and result.standings.value(
        "blunt"
    ) < 0.6


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycrfsuite", None)
    with pytest.raises(fw.InputError, match=r"pip install .*\[tagging\]"):
        fw.select(*corpus())
