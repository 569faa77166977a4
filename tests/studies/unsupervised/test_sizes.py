import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_circles
from sklearn.mixture import GaussianMixture

import foldwise as fw
from benchmarks.recovery import blobs, corpus, low_rank
from foldwise.learners.unsupervised import GaussianKernelDensity, KernelKMeans
from foldwise.studies.unsupervised.sizes import ScoresBySize, SizeMetric, SizeTask

QUICK = {"splits": 4, "jobs": 1}


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("learner", "metric", "planted"),
    [
        ("kmeans", None, 4),
        ("kmeans", "stability", 2),
        ("kernel_kmeans", None, 3),
        ("gaussian_mixture", None, 3),
        ("gaussian_mixture", None, 1),
        ("gaussian_mixture", "bic", 4),
        (AgglomerativeClustering(), None, 3),
    ],
)
def test_the_planted_clusters_are_found(learner, metric, planted):
    result = fw.cluster(blobs(rng(), planted), {"a": learner}, clusters=range(1, 6), metric=metric, **QUICK)
    assert result.chosen == {"a": planted} and len(set(result.fitted["a"])) == planted
    assert ("one cluster" in " ".join(result.verdict())) == (planted == 1)


def test_clusters_are_found_among_few_rows():
    assert fw.cluster(blobs(rng(), 3, 40), "kmeans", jobs=1).chosen == {"kmeans": 3}


def test_of_equally_stable_clusterings_the_finest_is_taken():
    X = np.repeat([0, 20, 100], 60) + rng().normal(size=180)
    assert fw.cluster(X, "kmeans", clusters=[2, 3, 4], metric="stability", **QUICK).chosen == {"kmeans": 3}


def test_likelihood_and_bic_are_in_the_columns_own_units():
    X = blobs(rng(), 1, 120, 2) * [1, 500]
    pairs = [(np.arange(80), np.arange(80, 120))]
    row = fw.cluster(X, "gaussian_mixture", clusters=1, splits=pairs, jobs=1).to_dict()["models"][
        "gaussian_mixture"
    ]
    assert row["bic"]["value"] == pytest.approx(GaussianMixture().fit(X).bic(X), rel=1e-5)
    assert row["log_likelihood"]["value"] == pytest.approx(
        GaussianMixture().fit(X[:80]).score(X[80:]), rel=1e-4
    )


def test_a_kernel_separates_rings():
    X, ring = make_circles(200, factor=0.25, noise=0.04, random_state=0)
    learners = {"plain": "kmeans", "kernel": KernelKMeans(gamma=0.7)}
    result = fw.cluster(X, learners, clusters=2, truth=ring, metric="adjusted_rand", **QUICK)
    assert result.tied == ["kernel"] and result.standings.value("kernel") > 0.95


def test_a_raw_table_keeps_its_row_numbers(cli, tmp_path):
    side = np.arange(60) % 2
    noise = rng().normal(size=(2, 60))
    table = pl.DataFrame(
        {
            "id": range(60),
            "a": noise[0] + 20 * side,
            "b": noise[1] + 20 * side,
            "kind": np.array(["x", "y"])[side],
        }
    )
    table[3, "a"] = None
    result = fw.cluster(table, "kmeans", clusters=[2, 3], **QUICK)
    found = result.fitted["kmeans"]
    assert found[3] == -1 and fw.metrics.adjusted_rand(np.delete(side, 3), np.delete(found, 3)) == 1
    assert all(word in " ".join(result.remarks()) for word in ("'id'", "'kind'", "1 row of 60"))
    table.write_csv(tmp_path / "a.csv")
    options = ["--clusters", "1-3", "--truth", "kind", "--splits", "kfold:3", "--jobs", 1, "--json"]
    shown = cli("cluster", tmp_path / "a.csv", *options, "--report", tmp_path / "a.html").json()
    assert (
        shown["chosen"] == {"kmeans": 2, "gaussian_mixture": 2}
        and shown["models"]["kmeans"]["nmi"]["value"] == 1
    )
    assert shown["sizes"]["kmeans"][0]["silhouette"]["value"] is None


def test_choosing_among_equal_sizes_earns_nothing():
    splits, metric, random = fw.splits.KFold(5, repeats=3).make(100), SizeMetric("m"), rng()
    trials = [ScoresBySize("bandwidth", range(30), {"m": random.normal(size=(30, 15))}) for _ in range(60)]
    assert np.mean([each.scores["m"].mean(1).max() for each in trials]) > 0.4
    assert abs(np.mean([each.chosen_elsewhere(metric, splits)["m"] for each in trials])) < 0.15


@pytest.mark.parametrize(("rank", "noise"), [(1, 0.5), (4, 0.5), (3, 0.0)])
def test_the_planted_rank_is_found(rank, noise):
    result = fw.reduce(low_rank(rng(), rank, noise=noise), jobs=1)
    errors = [row["reconstruction_error"]["value"] for row in result.to_dict()["sizes"]["pca"]]
    assert result.chosen == {"pca": rank} and (errors[-1] > 2 * errors[rank - 1] or not noise)


def test_noise_has_no_components():
    assert (
        'No model beats the trivial rule "column means"'
        in fw.reduce(rng().normal(size=(100, 8)), jobs=1).verdict()[-1]
    )


def test_lsa_is_the_same_on_sparse_and_dense_rows():
    X = low_rank(rng(), 2, 60)
    dense, thin = (
        fw.reduce(form(X), "lsa", components=[1, 2, 3], scale=False, **QUICK)
        for form in (np.array, sparse.csr_array)
    )
    assert thin.chosen == {"lsa": 2} and thin.standings.value("lsa") == pytest.approx(
        dense.standings.value("lsa")
    )
    trivial = [
        result.standings.baselines["column means"]["reconstruction_error"].value for result in (dense, thin)
    ]
    assert trivial[0] == pytest.approx(trivial[1])


def test_kernel_pca_beats_the_column_means():
    result = fw.reduce(low_rank(rng(), 2, 80, 6, 0.1), "kernel_pca", components=[1, 3], **QUICK)
    assert result.chosen == {"kernel_pca": 3} and result.standings.value("kernel_pca") < 0.5


def test_the_planted_topics_are_found_in_a_file(cli, tmp_path):
    counts = corpus(rng(), 3, 80, 50, 60)
    texts = [" ".join(f"w{word}" for word in np.repeat(range(50), row)) for row in counts]
    pl.DataFrame({"body": [*texts, None], "other": 1}).write_csv(tmp_path / "a.csv")
    options = [tmp_path / "a.csv", "--text", "body", "--splits", "kfold:3", "--jobs", 1, "--json"]
    result = cli("topics", *options, "--topics", "1-5").json()
    assert result["chosen"] == {"lda": 3} and len(result["words"]["lda"]) == 3 and result["rows"] == 80
    assert cli("reduce", *options, "--components", "1-6").json()["chosen"] == {"lsa": 3}


def test_kernel_density_is_exact_far_from_the_rows():
    rows, at = rng().normal(size=(50, 1)), np.array([[0.0], [3.0], [40.0]])
    wanted = stats.gaussian_kde(rows[:, 0], 0.3 / rows.std(ddof=1)).logpdf(at[:, 0])
    assert GaussianKernelDensity(0.3).fit(rows).score_samples(at) == pytest.approx(wanted)


def test_density_nears_the_true_likelihood(cli, tmp_path):
    random = rng()
    x = 100 * (random.normal(size=500) + 8 * random.integers(2, size=500))
    pl.DataFrame({"x": x, "z": x**2}).write_csv(tmp_path / "a.csv")
    result = cli(
        "density", tmp_path / "a.csv", "--columns", "x", "--components", "1-3", "--jobs", 1, "--json"
    ).json()
    true = np.log((stats.norm.pdf(x, 0, 100) + stats.norm.pdf(x, 800, 100)) / 2).mean()
    assert result["chosen"]["gaussian_mixture"] == 2 and 0.04 < result["chosen"]["kernel_density"] < 0.15
    assert [row["log_likelihood"]["value"] for row in result["models"].values()] == pytest.approx(
        [true] * 2, abs=0.04
    )


ROWS = blobs(rng(), 2, 40)


@pytest.mark.parametrize(
    ("study", "X", "options", "message"),
    [
        ("cluster", ROWS, {"clusters": 1}, "One cluster has no silhouette"),
        ("cluster", np.ones((40, 2)), {}, "they form one cluster"),
        ("cluster", ROWS, {"truth": ["a"] * 40}, "only one class"),
        ("cluster", ROWS, {"clusters": [2, 50]}, "from 1 to 20; got 50"),
        ("cluster", ROWS, {"metric": "nmi"}, "truth="),
        ("cluster", ROWS, {"metric": "bic", "learners": "kmeans"}, "needs a mixture"),
        ("cluster", ROWS, {"learners": "k-means"}, "Did you mean 'kmeans'"),
        ("cluster", ROWS[:5], {}, "at least 10 rows"),
        (
            "cluster",
            np.where(np.eye(40, 5) + (np.arange(40) > 9)[:, None], np.nan, ROWS),
            {},
            "missing value",
        ),
        ("cluster", ROWS, {"splits": "loo"}, "Use fewer folds"),
        ("cluster", pd.DataFrame(ROWS), {"groups": pd.Series(range(40))[::-1]}, "indexes"),
        ("topics", "one text", {}, "no file"),
        ("reduce", ROWS[:, 0], {}, "only one column"),
        ("reduce", sparse.csr_array(ROWS), {"learners": "pca"}, "Use lsa"),
        ("topics", np.abs(ROWS), {}, "not a count"),
        ("topics", [f"word{at}" for at in range(20)], {}, "occurs in two rows"),
        ("density", ROWS, {"bandwidths": [0]}, "numbers above 0"),
    ],
)
def test_refusals(study, X, options, message):
    with pytest.raises(fw.InputError, match=message):
        getattr(fw, study)(X, **options)


@pytest.mark.parametrize("columns", [1, 2])
def test_k_means_alone_doubts_clusters_in_even_noise(columns):
    result = fw.cluster(rng().random((200, columns)), "kmeans", clusters=range(1, 6), **QUICK)
    assert "no cluster structure" in result.verdict()[0]


@pytest.mark.parametrize(
    ("study", "sizes"),
    [
        ("cluster", {"clusters": [2]}),
        ("reduce", {"components": [1]}),
        ("density", {"bandwidths": [1]}),
        ("topics", {"topics": [1]}),
    ],
)
def test_groups_of_the_usable_rows_are_kept_whole(study, sizes, monkeypatch):
    tasks = []
    monkeypatch.setattr(SizeTask, "refuse_bootstrap", lambda task: tasks.append(task))
    X = rng().poisson(9, (41, 3)).astype(float)
    X[0] = 0 if study == "topics" else np.nan
    sites = np.array([f"site {row % 8}" for row in range(41)])
    assert "groups kept whole" in getattr(fw, study)(X, groups=sites, **sizes, **QUICK).to_text()
    assert len(tasks[0].splits) == 4
    for train, test in tasks[0].splits:
        assert set(sites[1:][train]).isdisjoint(sites[1:][test])


def test_listed_splits_do_not_slide_where_rows_are_left_out():
    X = rng().normal(size=(40, 3))
    X[5, 0] = np.nan
    with pytest.raises(fw.InputError, match="need every row"):
        fw.reduce(X, splits=[(range(20), range(20, 30))], jobs=1)


def test_single_rows_do_not_agree_with_the_truth():
    with pytest.raises(fw.InputError, match="Use fewer folds"):
        fw.cluster(ROWS, metric="nmi", truth=np.arange(len(ROWS)) % 2, splits="loo")
