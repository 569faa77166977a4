"""`data=` and the command line: one table gives one result in every shape, and a doubtful one is refused."""

import numpy as np
import polars as pl
import pytest

import foldwise as fw

ROWS = 120
rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=ROWS)
WIDE = pl.DataFrame(
    {
        "task": np.repeat(["x", "y", "z"], ROWS // 3),
        "item": np.tile(np.arange(ROWS // 3), 3),
        "y": TRUTH,
        "w": rng.integers(1, 5, size=ROWS) / 2,
        "a": 2 * TRUTH + rng.normal(size=ROWS),
        "b": TRUTH + rng.normal(size=ROWS),
    }
)
SHARED = ["task", "item", "y", "w"]
IDS = ["task", "item"]


def direct(table, **options):
    return fw.compare(table["y"], table["a", "b"], weights=table["w"], by=table["task"], **options)


def figures(result):
    found = result if isinstance(result, dict) else result.to_dict()
    own = {key: found[key] for key in ("rows", "models", "pairs")}
    return own | {name: figures(part) for name, part in found.get("by", {}).items()}


def as_options(keywords):
    for name, values in keywords.items():
        for value in values if isinstance(values, list) else [values]:
            yield from (f"--{name.replace('_', '-')}", value)


def shapes(table, folder):
    """The sources and the keywords for each way to hold the table."""
    table.select(reversed(table.columns)).write_csv(folder / "wide.csv")
    long = table.unpivot(["a", "b"], index=SHARED, variable_name="model", value_name="p")
    long.write_parquet(folder / "long.parquet")
    table.select(SHARED).write_csv(folder / "truth.csv")
    table.select(*IDS, out=pl.struct(p="a")).reverse().write_ndjson(folder / "first.jsonl")
    table.select("y", *IDS, out=pl.struct(p="b")).write_parquet(folder / "second.parquet")
    files = [folder / "truth.csv", f"a={folder / 'first.jsonl'}", f"b={folder / 'second.parquet'}"]
    yield [folder / "wide.csv"], {}
    yield [folder / "long.parquet"], {"id": IDS, "model_column": "model", "value": "p"}
    yield files, {"id": IDS, "value": "out.p"}


@pytest.mark.parametrize("reading", [{}, {"where": ["task=x", "task=z"]}, {"missing": "drop"}])
def test_every_shape_gives_the_result_of_the_columns(cli, tmp_path, reading):
    table, kept = WIDE, WIDE
    if "where" in reading:
        kept = WIDE.filter(pl.col("task") != "y")
    if "missing" in reading:
        table = WIDE.with_columns(
            WIDE["a"].clone().scatter([3, 50], None), WIDE["b"].clone().scatter(7, None)
        )
        kept = table.drop_nulls()
    expected = figures(direct(kept))
    roles = {"weights": "w", "by": "task"}
    for frame in (table, table.to_pandas(), table.to_arrow()):
        assert figures(fw.compare("y", ["a", "b"], data=frame, **roles, **reading)) == expected
    for sources, keywords in shapes(table, tmp_path):
        result = fw.compare("y", ["a", "b"], data=sources, **roles, **keywords, **reading)
        assert figures(result) == expected
        assert ("Left out: 3 of 120 rows, for a missing value." in result.notes) == ("missing" in reading)
        typed = as_options({"truth": "y", "models": "a,b", "weight": "w", "by": "task"} | keywords | reading)
        assert figures(cli("compare", *sources, *typed, "--json").json()) == expected


def test_items_that_a_model_lacks_follow_missing():
    data = {"a": WIDE.rename({"a": "p"})[5:], "b": WIDE.rename({"b": "p"})[:-2]}
    with pytest.raises(fw.InputError, match=r"'z, 38' .* not in the table 'b' \(2 in all\).*--missing drop"):
        fw.compare("y", data=data, id=IDS, value="p")
    result = fw.compare("y", data=data, id=IDS, value="p", weights="w", by="task", missing="drop")
    assert figures(result) == figures(direct(WIDE[5:-2]))
    assert "Left out: 7 of 120 rows, for a missing value." in result.notes


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0)])
@pytest.mark.parametrize("options", [["--better", "higher"], ["--truth", "y"]])
def test_a_file_that_lacks_the_value_is_refused(cli, tmp_path, order, options):
    for name, column in (("bad", "accuracy"), ("base", "acc"), ("good", "acc")):
        WIDE.select("y", pl.col("a").alias(column)).with_row_index("id").write_csv(tmp_path / f"{name}.csv")
    files = [tmp_path / f"{('bad', 'base', 'good')[place]}.csv" for place in order]
    run = cli("compare", *files, "--id", "id", "--value", "acc", *options)
    assert run.status == 2 and "There is no column 'acc' in" in run.err and "bad.csv" in run.err


def test_a_folder_with_an_equals_sign_is_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, column in (("lr=1", "a"), ("lr=2", "b")):
        (tmp_path / folder).mkdir()
        WIDE.select(*IDS, "y", p=column).write_csv(tmp_path / folder / "out.csv")
    assert fw.compare("y", data=["lr=1/out.csv", "two=lr=2/out.csv"], id=IDS).standings.order == [
        "out",
        "two",
    ]


def test_the_verbs_that_fit_take_a_table(tmp_path):
    WIDE.write_csv(tmp_path / "rows.csv")
    quick = {"splits": 3, "jobs": 1}
    expected = fw.select(WIDE["a", "b"], WIDE["y"], ["naive_bayes"], groups=WIDE["task"], **quick).to_dict()
    quick["groups"] = "task"
    for result in (
        fw.select("y", ["naive_bayes"], data=tmp_path / "rows.csv", drop=["item", "w"], **quick),
        fw.select(["a", "b"], "y", ["naive_bayes"], data=WIDE.to_pandas(), **quick),
        fw.select(tmp_path / "rows.csv", "y", ["naive_bayes"], drop=["item", "w"], **quick),
    ):
        assert result.to_dict() == expected
    gappy = WIDE.with_columns(WIDE["y"].clone().scatter(0, None))
    with pytest.raises(fw.InputError, match="--missing drop"):
        fw.learning_curve(["a"], "y", "naive_bayes", data=gappy, **quick)
    curve = fw.learning_curve(["a"], "y", "naive_bayes", data=gappy, missing="drop", **quick)
    assert "Left out: 1 of 120 rows, for a missing value." in curve.to_dict()["notes"]
    chosen = fw.select(["a"], "y", ["naive_bayes"], data=gappy, missing="drop", out=tmp_path / "run", **quick)
    for result in (chosen, fw.load(tmp_path / "run")):
        assert result.notes.count("Left out: 1 of 120 rows, for a missing value.") == 1
    assert (
        fw.plan("y", ["a", "b"], data=WIDE, difference=0.05).rows
        == fw.plan(TRUTH, WIDE["a", "b"], difference=0.05).rows
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fw.compare("y", ["a"]), "give data="),
        (lambda: fw.compare(TRUTH, WIDE["a", "b"], missing="drop"), "give data="),
        (lambda: fw.compare(TRUTH, ["a"], data=WIDE), "given by name"),
        (lambda: fw.compare("y", ["a"], data=WIDE, where="w>=1"), "COL=VALUE"),
        (lambda: fw.compare("y", ["a"], data=WIDE, where="task=q"), "holds 'x', 'y' and 'z'"),
        (lambda: fw.compare("y", ["a"], data=WIDE, id="item"), "occurs twice.*another --id"),
        (lambda: fw.select(WIDE["a", "b"], TRUTH, drop="a"), "goes with data="),
        (lambda: fw.select(WIDE["a", "b"]), "target"),
        (lambda: fw.diagnose(WIDE["a", "b"], TRUTH), "Name a learner"),
        (lambda: fw.online(WIDE["a", "b"]), "target"),
        (lambda: fw.active(WIDE["a", "b"]), "target"),
        (lambda: fw.select(["a", "y"], "y", data=WIDE), "is the target"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(fw.InputError, match=message):
        call()


def test_a_condition_on_one_file_chooses_the_rows_of_all():
    numbered = WIDE.with_row_index("id")
    data = {
        "truth": numbered["id", "y", "task"],
        "a": numbered["id", "a"].reverse(),
        "b": numbered["id", "b"],
    }
    kept = WIDE.filter(task="y")
    result = fw.compare("y", data=data, id="id", where="task=y")
    assert figures(result) == figures(fw.compare(kept["y"], kept["a", "b"]))


def test_a_bad_value_is_named_by_its_place_among_all_the_rows():
    table = WIDE.with_columns(p=pl.Series([0.25] * 100 + [1.5] * 20))
    with pytest.raises(fw.InputError, match="outside 0 to 1, in row 101"):
        fw.compare("y", "p", data=table, metric="brier", where="task=z")
    with pytest.raises(fw.InputError, match="in the row with the id 'z, 20'"):
        fw.compare("y", data={"m": table, "n": table}, id=IDS, value="p", metric="brier", where="task=z")
