"""How many topics."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from foldwise.core.arrays import Indices
from foldwise.core.seeds import generator
from foldwise.learners.unsupervised import TOPIC_MODELS
from foldwise.metrics.perplexity import halves, perplexity
from foldwise.report.views import TableView
from foldwise.splits import KFold
from foldwise.studies.findings import Findings
from foldwise.studies.fold_options import FoldOptions
from foldwise.studies.roles.training import takes_table
from foldwise.studies.unsupervised.features import word_features
from foldwise.studies.unsupervised.sizes import ScoresBySize, SizeMetric, SizeTask, estimators_of, sizes_of

PERPLEXITY = SizeMetric("perplexity", "lower", (1, math.inf), "a word has no probability", levels_off=True)
_WORDS_SHOWN = 8


def _completed(seed: int, model: Any, X: Any, _y: None) -> float:
    # The halves depend only on the seed and the documents, so every size is asked for the same words.
    shown, hidden = halves(X, generator(seed, "halves"))
    return perplexity(hidden, model.transform(shown), model.components_)


def _leading_words(model: Any, _X: Any, _y: None) -> Indices:
    return np.argsort(-model.components_)[:, :_WORDS_SHOWN]


@takes_table()
def topics(
    documents: Any = None,
    learners: Any = "lda",
    *,
    topics: Any = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[FoldOptions],
) -> Findings:
    """Choose the number of topics by the perplexity of half of each held-out document, given its other half.

    Args:
        documents: Texts, or a table of word counts.
        learners: lda, or estimators with `n_components`.
        topics: The numbers to try; 1 to 6, 8 and 10 by default.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `splits`, `groups`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        The `best` learner and, by learner, the `chosen` number, the scores at all `sizes`, and each topic's leading
        `words`, which are in `fitted` too.

    >>> texts = ["goal match team " * 5, "loan rate bank " * 5] * 10
    >>> fw.topics(texts, topics=[1, 2], splits=2, jobs=1).chosen
    {'lda': 2}
    """
    features = word_features(documents)
    estimators = estimators_of(learners, TOPIC_MODELS)
    # Topic models are slow to fit, so by default the folds are not repeated.
    task = SizeTask.on(documents, features, False, options, KFold(5))
    sizes = sizes_of(
        topics, (1, 2, 3, 4, 5, 6, 8, 10), "topics", min(task.training_rows, len(features.names))
    )
    tried = {}
    for name, estimator in estimators.items():
        scores = task.fit_sizes(name, estimator, sizes, partial(_completed, task.seed))
        tried[name] = ScoresBySize("topic", sizes, {PERPLEXITY.name: np.array(scores)})
    result = task.findings("Topics", tried, [PERPLEXITY])
    words, tables = {}, list(result.own_tables)
    for name, size in result.chosen.items():
        ((leading,),) = task.fit_sizes(name, estimators[name], [size], _leading_words, task.whole)
        words[name] = [[features.names[word] for word in topic] for topic in leading]
        rows = list(enumerate(map(" ".join, words[name]), 1))
        tables.append(
            TableView(f"Topics of {name}", ["topic", "leading words"], rows, brief=name == result.best)
        )
    return replace(result, own_tables=tables, fields={**result.fields, "words": words}, fitted=words)
