"""How many topics."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.seeds import generator
from foldwise.learners.unsupervised import TOPIC_MODELS
from foldwise.metrics.perplexity import halves, perplexity
from foldwise.report.views import TableView
from foldwise.splits import KFold
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import TableArguments, takes_table
from foldwise.studies.unsupervised.features import word_features
from foldwise.studies.unsupervised.sizes import (
    ScoresBySize,
    SizeMetric,
    SizeSearch,
    estimators_of,
    size_findings,
    sizes_of,
)

PERPLEXITY = SizeMetric(
    "perplexity",
    "lower",
    (1, math.inf),
    "a held-out word has no probability, or there is none",
    levels_off=True,
)
_WORDS_SHOWN = 8


def _completed(seed: int, model: Any, X: Any, _y: None) -> float:
    # The halves depend only on the seed and the documents, so every size is asked for the same words.
    shown, hidden = halves(X, generator(seed, "halves"))
    return perplexity(hidden, model.transform(shown), model.components_)


def _topics(model: Any, _X: Any, _y: None) -> Floats:
    return model.components_ / model.components_.sum(1, keepdims=True)


@takes_table()
def topics(
    documents: Any = None,
    learners: Any = "lda",
    *,
    topics: Any = None,
    splits: Any = None,
    groups: Column | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
    data: Any = None,  # noqa: ARG001
    **_table: Unpack[TableArguments],
) -> Findings:
    """Choose the number of topics by the perplexity of half of each held-out document, given its other half.

    Args:
        documents: Texts, or a table of word counts.
        learners: lda, or estimators with `n_components`.
        topics: The numbers to try; 1 to 6, 8 and 10 by default.
        data: A path or a data frame, whose columns the other arguments then name.
        splits, groups: The splitting scheme and the rows that belong together, as for `select`.
        confidence, jobs, seed: The level of the intervals, the cores to use, and the seed of every random choice.

    Returns:
        The `best` learner and, by learner, the `chosen` number, the scores at all `sizes`, and each topic's leading
        `words`, which are in `fitted` too.

    >>> texts = ["goal match team " * 5, "loan rate bank " * 5] * 10
    >>> fw.topics(texts, topics=[1, 2], splits=2, jobs=1).chosen
    {'lda': 2}
    """
    features, estimators = word_features(documents), estimators_of(learners, TOPIC_MODELS)
    # Topic models are slow to fit, so by default the folds are not repeated.
    scheme = KFold(5) if splits is None else splits
    search = SizeSearch.of(
        documents, features, False, groups, splits=scheme, confidence=confidence, jobs=jobs, seed=seed
    )
    most = min(int(search.splits.sizes[0].min()), len(features.names))
    sizes = sizes_of(topics, (1, 2, 3, 4, 5, 6, 8, 10), "topics", most)
    read = partial(_completed, seed)
    tried = {
        name: ScoresBySize(
            "topic", sizes, {PERPLEXITY.name: np.array(search.fit(name, estimator, sizes, read))}
        )
        for name, estimator in estimators.items()
    }
    result, words = size_findings("Topics", search, tried, [PERPLEXITY]), {}
    for name, size in result.chosen.items():
        shares = search.fit(name, estimators[name], [size], _topics, search.whole)[0][0]
        words[name] = [
            [features.names[word] for word in np.argsort(-topic)[:_WORDS_SHOWN]] for topic in shares
        ]
    tables = [
        TableView(
            f"Topics of {name}",
            ["topic", "leading words"],
            [[at, " ".join(w)] for at, w in enumerate(own, 1)],
        )
        for name, own in words.items()
    ]
    return replace(
        result,
        own_tables=[*result.own_tables, *tables],
        fields={**result.fields, "words": words},
        fitted=words,
    )
