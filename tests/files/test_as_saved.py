"""Files as R, Excel and pandas leave them give the clean table's result, whole or in parts."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.files.table import read_table
from foldwise.learners.columns import date_parts

ROWS = "".join(f"q{row},0.{row + 1},{row % 2}\n" for row in range(8))
ROUTES = pytest.mark.parametrize("route", [[], ["--stream"]], ids=["whole", "in parts"])


@pytest.fixture
def compare(tmp_path, cli, either_route):
    def compare(header, parts, *options):
        for number, rows in enumerate(parts):
            (tmp_path / f"{number}.csv").write_text("\n".join([header, *rows.split(), ""]))
        return cli("compare", tmp_path, "--truth", "y", "--models", "m", "--json", *options)

    return compare


def rows_and_value(run):
    assert run.status == 0, run.err
    result = run.json()
    return result["rows"], pytest.approx(result["models"]["m"][result["metric"]]["value"])


@pytest.mark.parametrize("text", ["id,a,b,\n" + ROWS, "id,a,b\n" + ROWS.replace("\n", ",\n")])
def test_a_separator_may_end_the_header_or_the_rows_alone(read, text):
    assert read(text).features().equals(read("id,a,b\n" + ROWS).features())


@pytest.mark.parametrize(
    ("last", "rows"),
    [(",3.6,4", 8), ("Average,0.45,0.5", 8), ("mean,0.45,", 8), (",3.6,1", 9), ("average,0.9,0.5", 9)],
)
def test_a_last_row_is_left_out_only_if_it_summarises_the_others(read, last, rows):
    table = read(f"id,a,b\n{ROWS}{last}\n", columns=["a"])
    assert (len(table), len(table.notes)) == (rows, 9 - rows)


@ROUTES
def test_na_among_true_words_is_missing_unless_it_is_a_class(compare, route):
    route = [*route, "--metric", "accuracy"]
    parts = ["ham,ham spam,spam ham,spam spam,spam", "NA,ham ham,ham"]
    refused = compare("y,m", parts, *route)
    assert refused.status == 2
    assert all(words in refused.err for words in ("missing value, 'NA'", "--classes", "--missing drop"))
    assert rows_and_value(compare("y,m", parts, *route, "--missing", "drop")) == (5, 0.8)
    assert rows_and_value(compare("y,m", parts, *route, "--classes", "ham,spam,NA")) == (6, 4 / 6)
    assert rows_and_value(compare("y,m", [parts[0], "NA,NA ham,ham"], *route)) == (6, 5 / 6)
    answers = ["no,no yes,yes no,yes yes,yes", "NA,NA no,no"]
    assert rows_and_value(compare("y,m", answers, *route, "--missing", "drop")) == (5, 0.8)


@ROUTES
def test_all_parts_decide_whether_na_is_a_gap(compare, route):
    drop = [*route, "--missing", "drop"]
    parts = ["1.5,1,1 2.5,2,1 3.5,4,1", "NA,1,1 NA,2,1", "1.5,NA,1", "1.5,3,NA"]
    assert rows_and_value(compare("y,m,w", parts, *drop, "--metric", "mae", "--weight", "w")) == (3, 0.5)
    parts = ["1,1 0,0 1,None", "1,None", "0,invalid 0,0", "1,1 0,"]
    assert rows_and_value(compare("y,m", parts, *drop)) == (7, 4 / 7)


def test_files_may_spell_the_ids_and_the_truth_differently():
    first = {"id": ["1", "2", "3", "4"], "y": ["True", "False", "True", "False"], "p": [0.9, 0.2, 0.7, 0.1]}
    second = {"id": ["4.0", "3.0", "2.0", "1.0"], "y": [0, 1, 0, 1], "p": [0.1, 0.3, 0.4, 0.8]}
    options = {"id": "id", "value": "p", "metric": "roc_auc"}
    result = fw.compare("y", data={"a": pl.DataFrame(first), "b": pl.DataFrame(second)}, **options)
    assert [model["roc_auc"]["value"] for model in result.to_dict()["models"].values()] == [1, 0.75]
    files = {
        name: pl.DataFrame(first | {"y": [2**60 + step, 0, 0, 0]}) for name, step in (("a", 0), ("b", 1))
    }
    with pytest.raises(fw.InputError, match="differs for the id '1'"):
        fw.compare("y", data=files, **options)


@pytest.mark.parametrize("container", [list, pd.Series, lambda cells: np.array(cells, object)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_word_among_predicted_numbers_is_a_wrong_answer(container, order):
    truth = [0, 1, 1, 0, 1][::order]
    said = container(["invalid", 1, 0, 0, 1][::order])
    assert fw.metrics.accuracy(truth, said) == pytest.approx(0.6)
    result = fw.compare(truth, {"m": said, "other": truth}).to_dict()
    assert result["models"]["m"]["accuracy"]["value"] == pytest.approx(0.6)
    assert not any("coding" in str(note) for note in result["notes"])


def test_times_with_a_zone_give_one_model_in_every_format(tmp_path):
    times = pd.date_range("2024-03-01", periods=72, freq="h", tz="Asia/Tokyo")
    frame = pd.DataFrame({"when": times, "y": times.tz_convert("UTC").hour * 1.5})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False)
    result = fw.select(data=tmp_path / "a.parquet", y="y", learners=["linear"], splits=2, trials=1, jobs=1)
    expected = fw.predict(result, tmp_path / "a.parquet")
    for rows in (tmp_path / "a.csv", frame, frame.astype(str)):
        np.testing.assert_allclose(fw.predict(result, rows), expected)
    *_, stored_hours = date_parts(read_table(tmp_path / "a.parquet").feature("when"), in_utc=False)
    assert stored_hours.tolist() == times.hour.tolist()


def test_a_written_index_is_hidden_from_an_estimator_that_takes_every_column():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"Unnamed: 0": np.arange(100), "noise": rng.normal(size=100)})
    tree = DecisionTreeClassifier(max_depth=1)
    chooser = make_pipeline(make_column_transformer(("passthrough", [1])), tree)

    def columns(estimator, **options):
        result = fw.select(X, np.arange(100) < 50, {"own": estimator}, splits=2, jobs=1, **options)
        assert len(fw.predict(result, X)) == 100
        return list(result.model.fitted.feature_names_in_)

    assert columns(tree) == ["noise"]
    assert columns(tree, keep="Unnamed: 0") == columns(chooser) == ["Unnamed: 0", "noise"]


def test_an_emptied_column_of_data_sets_is_named(tmp_path):
    (tmp_path / "scores.csv").write_text("set,a,b\n,0.1,0.2\n,0.3,0.5\n,0.4,0.45\n")
    with pytest.raises(fw.InputError, match="Column 'set' names no data set in 3 of 3 rows"):
        fw.rank(tmp_path / "scores.csv", "higher", dataset="set")


def test_a_ranking_says_what_the_reader_left_out(tmp_path):
    (tmp_path / "scores.csv").write_text(f"set,a,b\n{ROWS}Total,3.6,4\n".replace(",1\n", ",0.9\n"))
    assert "'Total', sums the others" in fw.rank(tmp_path / "scores.csv", "higher").notes[0]


def test_an_index_that_r_has_read_and_written_again_is_no_feature(tmp_path):
    rng = np.random.default_rng(0)
    index = rng.permutation(3_000)[:200] + 1
    columns = {"X": index, "noise": rng.normal(size=200), "y": index > 1_500}

    def auc(**more):
        pl.DataFrame(columns | more).write_csv(tmp_path / "t.csv")
        result = fw.select(data=tmp_path / "t.csv", y="y", learners=["logistic"], splits=3, jobs=1)
        return result.models["logistic"]["roc_auc"].value

    assert auc() < 0.65
    assert auc(Y=rng.normal(size=200)) > 0.95


def test_minus_one_among_two_labels_is_not_guessed_to_be_a_score():
    truth, said = [0, 1] * 20, [-1, 1, 0, 1] + [0, 1] * 18
    with pytest.raises(fw.InputError, match="no answer"):
        fw.compare(truth, {"a": said})
    assert fw.compare(truth, {"a": said}, metric="accuracy").models["a"]["accuracy"].value == 39 / 40
    assert fw.compare(truth, {"a": said}, metric="roc_auc").models["a"]["roc_auc"].value == 1


def test_memory_does_not_grow_with_the_parts_of_a_folder(tmp_path):
    def peak(parts):
        folder = tmp_path / str(parts)
        folder.mkdir()
        for part in range(parts):
            numbers = np.random.default_rng(part).normal(size=(3, 6_000))
            pl.DataFrame(dict(zip("yab", numbers, strict=True))).write_parquet(folder / f"{part}.parquet")
        tracemalloc.start()
        fw.compare("y", ["a", "b"], data=folder, stream=True)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)  # Loads the kernels.
    # Each part's distinct cells alone would take 5 MB.
    assert peak(16) - peak(8) < 8 * 1_000_000


@ROUTES
@pytest.mark.parametrize("lacking", [0, 1])
def test_a_part_of_json_lines_may_lack_a_key(tmp_path, cli, route, lacking):
    parts = [pl.DataFrame({"y": [1, 0, 1, 0], "m": [1, 0, 1, 1]})] * 2
    parts.insert(lacking, parts[0].drop("m"))
    for number, part in enumerate(parts):
        part.write_ndjson(tmp_path / f"{number}.jsonl")
    command = ["compare", tmp_path, "--truth", "y", "--json", *route, "--models"]
    assert rows_and_value(cli(*command, "m", "--missing", "drop")) == (8, 0.75)
    assert "'m' has a missing value in row 1 (line 1 of" in cli(*command, "m").err
    assert "There is no column 'other'" in cli(*command, "other").err


@pytest.mark.parametrize("rows_each", [1, 3])
def test_an_id_with_a_letter_is_an_id_like_the_others(tmp_path, rows_each):
    rng = np.random.default_rng(0)
    ids = np.repeat(np.arange(200, 230), rows_each)
    clean = pl.DataFrame({"patient_id": ids, "x": rng.normal(size=len(ids)), "y": rng.normal(size=len(ids))})
    lettered = clean.with_columns(pl.col("patient_id").cast(pl.String).replace("207", "207a"))
    lettered.write_csv(tmp_path / "a.csv")
    quick = {"learners": ["linear"], "splits": 3, "jobs": 1}
    expected = fw.select(data=clean, y="y", **quick).to_text()
    assert fw.select(data=tmp_path / "a.csv", y="y", **quick).to_text() == expected
    assert fw.select(lettered.drop("y"), lettered["y"], **quick).to_text() == expected
    with pytest.raises(fw.InputError, match=r"'207a', which is not a number .*--drop"):
        fw.select(data=lettered.rename({"patient_id": "dose"}), y="y", **quick)
