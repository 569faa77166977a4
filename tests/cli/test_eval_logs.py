"""Logs in the shapes that lm-evaluation-harness and Inspect write, and real ones where they are at hand."""

import json
import shlex
import sys

import numpy as np
import pytest

import foldwise as fw

zipfile = pytest.importorskip("zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile")
DATE = "2025-03-01T10-00-00.000001"


def harness(folder, scores, date=DATE, reported=None, salt=""):
    """`scores[task][filter][metric]` has a value for each document."""
    folder.mkdir(parents=True, exist_ok=True)
    results = {"results": {}, "higher_is_better": {}, "n-samples": {}}
    for task, filters in scores.items():
        rows = []
        for name, metrics in filters.items():
            for doc, values in enumerate(zip(*metrics.values(), strict=True)):
                row = {"doc_id": doc, "doc": {"odd": doc % 2}, "filter": name, "metrics": list(metrics)}
                rows.append(
                    row | {"doc_hash": f"{salt}{task}{doc}"} | dict(zip(metrics, values, strict=True))
                )
            means = {f"{metric},{name}": reported or np.mean(values) for metric, values in metrics.items()}
            results["results"].setdefault(task, {}).update(means)
        results["higher_is_better"][task] = {metric: metric != "loss" for metric in metrics}
        results["n-samples"][task] = {"effective": doc + 1}
        (folder / f"samples_{task}_{date}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / f"results_{date}.json").write_text(json.dumps(results))
    return folder


def suite(right):
    marks = [1.0] * right + [0.0] * (10 - right)
    return {
        "grade_school": {"strict": {"exact_match": marks}, "loose": {"exact_match": [1.0] * 10}},
        "quiz_a": {"none": {"acc": marks, "loss": [2.5 - mark for mark in marks]}},
        "quiz_b": {"none": {"acc": [1.0] * 5, "loss": [0.5] * 5}},
    }


def values(result):
    return {name: next(iter(row.values()))["value"] for name, row in result.to_dict()["models"].items()}


@pytest.fixture
def runs(tmp_path):
    harness(tmp_path / "old" / "org__m", suite(0), date="2025-01-01T10-00-00.000001")
    harness(tmp_path / "old" / "org__m", suite(4))
    harness(tmp_path / "new" / "org__n", suite(7))
    return {"old": tmp_path / "old", "new": tmp_path / "new"}


def test_harness_folders(cli, runs, tmp_path):
    assert values(fw.compare(data=runs, value="acc")) == pytest.approx({"old": 9 / 15, "new": 12 / 15})
    assert values(fw.compare(data=tmp_path, value="acc")) == pytest.approx({"org__m": 0.6, "org__n": 0.8})
    assert values(fw.compare(data=runs["new"], value="acc", where={"doc.odd": 1})) == pytest.approx(
        {"new": 5 / 7}
    )
    assert values(fw.compare(data=runs, where=["task=grade_school", "filter=strict"])) == {
        "old": 0.4,
        "new": 0.7,
    }
    named = [f"{name}={path}" for name, path in runs.items()]
    found = cli("compare", *named, "--value", "loss", "--by", "task", "--json").json()
    assert (found["better"], found["best"], list(found["by"])) == ("lower", "new", ["quiz_a", "quiz_b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "the scores 'exact_match', 'acc' and 'loss'. Name one with --value"),
        ({"value": "exact_match"}, "'strict' and 'loose'. Choose one, as in --where filter=strict"),
        ({"value": "exact_match", "where": "filter=stict"}, "holds 'strict' and 'loose'"),
    ],
)
def test_scores_and_filters_are_never_mixed(runs, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.compare(data=runs, **options)


def test_runs_that_do_not_pair_or_average_are_refused(tmp_path):
    quiz = {"quiz": {"none": {"acc": [1.0, 0.0, 1.0]}}}
    first = harness(tmp_path / "a", quiz)
    with pytest.raises(fw.InputError, match="'doc_hash' differs"):
        fw.compare(data=[first, harness(tmp_path / "b", quiz, salt="other")])
    with pytest.raises(fw.InputError, match="not a mean over the documents"):
        fw.compare(data=harness(tmp_path / "c", quiz, reported=0.1))
    shorter = harness(tmp_path / "d", {"quiz": {"none": {"acc": [1.0, 1.0]}}})
    with pytest.raises(fw.InputError, match="--missing drop"):
        fw.compare(data=[first, shorter])
    assert values(fw.compare(data=[first, shorter], missing="drop")) == {"a": 0.5, "d": 1}


def test_inspect_logs_keep_the_item_as_the_unit(tmp_path):
    def log(model, epochs):
        samples = [
            {"id": item, "epoch": epoch, "scores": {"match": {"value": value}}}
            for epoch, row in enumerate(epochs, 1)
            for item, value in enumerate(row)
        ]
        run = {"model": model, "task": "quiz", "created": "2025-01-01T10:00:00"}
        return {"version": 2, "status": "success", "eval": run}, samples

    header, samples = log("small", [["C", "I", "P", "N"], ["C", "yes", False, 0.25]])
    (tmp_path / "1.json").write_text(json.dumps(header | {"samples": samples}, indent=2))
    header, samples = log("large", [["C", "C", "C", "I"]])
    with zipfile.ZipFile(tmp_path / "2.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("summaries.json", json.dumps(samples))
    result = fw.compare(data=[tmp_path / "1.json", tmp_path / "2.eval"])
    assert values(result) == {"small": 3.75 / 8, "large": 0.75} and result.to_dict()["rows"] == 4


def test_real_logs_give_the_tools_own_scores(data):
    logs = data / "evals" / "inspect"
    for pattern, reported in (
        ("*qwen.json", 1 / 3),
        ("*sonnet.json", 1),
        ("*gzB.eval", 0.8),
        ("rewritten*", 0.8),
    ):
        assert list(values(fw.compare(data=next(logs.glob(pattern)))).values()) == pytest.approx([reported])
    with pytest.raises(fw.InputError, match="hold no scores"):
        fw.compare(data=next(logs.glob("*zWr.eval")))
    for folder in (path for path in (data / "evals" / "lm_eval").iterdir() if path.is_dir()):
        rows = [json.loads(line) for file in folder.glob("samples*") for line in file.open(encoding="utf-8")]
        assert values(fw.compare(data=folder)) == pytest.approx(
            {folder.name: np.mean([row["exact_match"] for row in rows])}
        )


def _promptfoo(marks):
    rows = [
        {"testIdx": item, "provider": {"id": model}, "score": mark, "namedScores": {}}
        for model, own in marks.items()
        for item, mark in enumerate(own)
    ]
    return {"all": json.dumps({"results": {"results": rows, "prompts": [{"raw": "?"}]}}, indent=1)}


def _openai_evals(marks):
    def events(own):
        yield {"spec": {"eval_name": "quiz"}}
        for item, mark in enumerate(own):
            yield {"sample_id": f"q.{item}", "type": "sampling", "data": {"prompt": "?"}}
            yield {"sample_id": f"q.{item}", "type": "match", "data": {"correct": bool(mark)}}

    return {model: "\n".join(map(json.dumps, events(own))) for model, own in marks.items()}


def _tau_bench(marks):
    return {
        model: json.dumps([{"task_id": n // 2, "trial": n % 2, "reward": mark} for n, mark in enumerate(own)])
        for model, own in marks.items()
    }


def _swe_bench(marks):
    rows = {
        m: {f"i{n}": {"resolved": bool(x), "cost": 0.5} for n, x in enumerate(own)}
        for m, own in marks.items()
    }
    return {"all": json.dumps(rows)}


@pytest.mark.parametrize(
    ("files_of", "options"),
    [
        (_promptfoo, "--id testIdx --model-column provider.id --value score"),
        (_openai_evals, "--where type=match --id sample_id --value data.correct"),
        (_tau_bench, "--id task_id --id trial --group task_id --value reward"),
        (_swe_bench, "--id 'key 2' --model-column 'key 1' --value resolved"),
    ],
)
def test_the_general_reader_reaches_other_tools(cli, tmp_path, files_of, options):
    for name, text in files_of({"a": [1, 0, 1, 1] * 2, "b": [0, 0, 1, 0] * 2}).items():
        (tmp_path / f"{name}.json").write_text(text)
    run = cli("compare", *tmp_path.iterdir(), *shlex.split(options), "--better", "higher", "--json")
    assert run.status == 0, run.err
    assert [next(iter(run.json()["models"][name].values()))["value"] for name in "ab"] == [0.75, 0.25]
