"""New rows give the same predictions however they were saved."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise as fw

TRAINED = pd.DataFrame({"member": ["True", "False"] * 15, "shop": ["01", "02", "10"] * 10})
TARGET = np.tile([0.5, 10], 15) + np.tile([0, 1, 2], 10)
RESPELT = {
    "typed": {"member": [True, False] * 15, "shop": [1, 2, 10] * 10},
    "spreadsheet": {"member": ["TRUE", "FALSE"] * 15, "shop": ["1", "2", "10"] * 10},
    "numbers": {"member": [1, 0] * 15, "shop": [1.0, 2.0, 10.0] * 10},
}


@pytest.fixture(scope="module", params=["catalogue", "own"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    own = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    fw.select(
        TRAINED, TARGET, ["linear" if request.param == "catalogue" else own], splits=2, jobs=1, out=folder
    )
    return folder


@pytest.mark.parametrize("spelling", RESPELT)
def test_a_respelt_column_gives_the_same_predictions(cli, run, tmp_path, spelling):
    frame = pd.DataFrame(RESPELT[spelling])
    frame.to_csv(tmp_path / "new.csv", index=False)
    frame.to_parquet(tmp_path / "new.parquet")
    frame.to_json(tmp_path / "new.jsonl", orient="records", lines=True)
    for rows in (frame, *tmp_path.iterdir()):
        assert fw.predict(run, rows) == pytest.approx(TARGET, abs=1e-3)
    printed = pd.read_csv(io.StringIO(cli("predict", run, tmp_path / "new.csv").out))
    assert printed["prediction"].to_numpy() == pytest.approx(TARGET, abs=1e-3)


def test_unseen_levels_are_counted_and_a_column_without_a_known_one_is_refused(run, caplog):
    fw.predict(run, TRAINED.assign(shop=["01", "77", "78"] * 10))
    assert "'shop' has a new or rare level, which the model does not know, in 20 of 30 rows" in caplog.text
    recoded = TRAINED.assign(shop=["m", "n"] * 15)
    assert len(fw.predict(run, recoded[:19])) == 19
    with pytest.raises(fw.InputError, match="'shop' holds 'm' and 'n', but none of the levels"):
        fw.predict(run, recoded[:20])


def test_a_tagger_reads_a_conll_file(cli, tmp_path):
    (tmp_path / "train.conll").write_text("Ada B-PER\nleft O\n\nin O\nParis B-LOC\n\n" * 6)
    (tmp_path / "words.txt").write_text("Paris\nleft\n\nAda\n")
    chosen = cli("select", tmp_path / "train.conll", "--splits", 2, "--jobs", 1, "--out", tmp_path / "run")
    assert chosen.status == 0, chosen.err
    lines = cli("predict", tmp_path / "run", tmp_path / "train.conll", "--keep", 2).out.splitlines()
    assert lines[:3] == ["column 2,sentence,word,prediction", "B-PER,1,Ada,B-PER", "O,1,left,O"]
    assert fw.predict(tmp_path / "run", tmp_path / "words.txt") == fw.predict(
        tmp_path / "run", [["Paris", "left"], ["Ada"]]
    )


def test_a_column_of_mostly_rare_levels_is_not_refused():
    table = pd.DataFrame(
        {"cabin": ["deck"] * 20 + [f"c{n // 2}" for n in range(80)], "x": np.arange(100) / 7}
    )
    result = fw.select(table, table["x"] ** 2, ["linear"], splits=2, jobs=1)
    assert len(fw.predict(result, table[20:])) == 80
