import numpy as np

import foldwise as fw


def scored(rows):
    rng = np.random.default_rng(0)
    truth = rng.random(rows) < 0.2
    return fw.compare(truth, {name: 0.3 * truth + 0.7 * rng.random(rows) for name in "ab"}, resamples=50)


def test_the_page_does_not_grow_with_the_rows():
    assert len(scored(200_000).to_html()) < 1.2 * len(scored(2_000).to_html()) < 600_000


def test_the_same_result_gives_the_same_bytes(tmp_path):
    assert (
        scored(60).to_html(tmp_path / "r.html")
        == scored(60).to_html()
        == (tmp_path / "r.html").read_text("utf-8")
    )
