"""Two taggers. Each fits lists of words to lists of tags, as a scikit-learn estimator would."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import import_extra
from foldwise.core.sentences import Sentences, as_sentences, check_same_tokens, in_sentences, sentence_rows
from foldwise.learners.entry import Entry, Problem
from foldwise.learners.learner import Learner

Words = Sequence[Sequence[str]]


@lru_cache(maxsize=1 << 16)
def _shape(word: str) -> str:
    """'McKay42' is 'XxXx9'."""
    marks = "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word[:12]
    )
    return re.sub(r"(.)\1+", r"\1", marks)[:4]


def _tagged(X: Words, y: Words) -> tuple[Words, Sentences]:
    tags = as_sentences(y, "the tags")
    sentences, bounds = sentence_rows(X, "the words")
    check_same_tokens(tags, bounds, "the words")
    return sentences, tags


def _shares(counts: Array, smoothing: float) -> Floats:
    return (counts + smoothing) / (counts + smoothing).sum(-1, keepdims=True)


class HiddenMarkovTagger(BaseEstimator):
    """A first-order hidden Markov model, counted from the tags and decoded by hmmlearn.

    A new word is tagged by its shape (capitals and digits), as learnt from the words seen only once.

    Args:
        smoothing: Added to every count of a transition or an emission.

    >>> from foldwise.learners.taggers import HiddenMarkovTagger
    >>> words, tags = [["Ada", "left"], ["at", "Acme"]], [["B-PER", "O"], ["O", "B-ORG"]]
    >>> HiddenMarkovTagger().fit(words, tags).predict([["Ada", "left"]])
    [['B-PER', 'O']]
    """

    def __init__(self, smoothing: float = 0.01) -> None:
        self.smoothing = smoothing

    def fit(self, X: Words, y: Words) -> Self:
        sentences, tags = _tagged(X, y)
        words = list(chain.from_iterable(sentences))
        codes = tags.codes.astype(np.intp)
        size = len(tags.tags)
        seen = Counter(words)
        rare = [place for place, word in enumerate(words) if seen[word] == 1]
        shapes = dict.fromkeys(_shape(words[place]) for place in rare)
        self.words_ = {word: symbol for symbol, word in enumerate(seen, 1)}
        self.shapes_ = {shape: symbol for symbol, shape in enumerate(shapes, 1 + len(seen))}

        emissions = np.zeros((size, 1 + len(seen) + len(shapes)))
        np.add.at(emissions, (codes, np.array([self.words_[word] for word in words])), 1)
        by_shape = np.array([self.shapes_[_shape(words[place])] for place in rare], np.intp)
        np.add.at(emissions, (codes[rare], by_shape), 1)
        # Symbol 0 is a new word of a new shape. Smoothing in proportion keeps rare tags from claiming it.
        emissions += self.smoothing * emissions.sum(1, keepdims=True) / emissions.shape[1]
        # The extra last row is the state before a sentence.
        before = np.append(np.roll(codes, 1), size)
        before[tags.bounds] = size
        steps = np.zeros((size + 1, size))
        np.add.at(steps, (before[:-1], codes), 1)
        self.tags_ = tags.tags
        self.emissions_ = _shares(emissions, 0)
        self.steps_ = _shares(steps, self.smoothing)
        return self

    def predict(self, X: Words) -> list[list[str]]:
        model = import_extra("hmmlearn.hmm", "tagging").CategoricalHMM(len(self.tags_))
        model.startprob_ = self.steps_[-1]
        model.transmat_ = self.steps_[:-1]
        model.emissionprob_ = self.emissions_
        sentences, bounds = sentence_rows(X, "the words")
        symbols = [
            self.words_.get(w) or self.shapes_.get(_shape(w), 0) for w in chain.from_iterable(sentences)
        ]
        states = model.predict(np.array(symbols)[:, None], np.diff(np.unique(bounds)))
        return in_sentences([self.tags_[state] for state in states], bounds)


def _features(sentence: Sequence[str]) -> list[list[str]]:
    lower = ["", *(word.lower() for word in sentence), ""]
    shapes = ["", *map(_shape, sentence), ""]
    return [
        [
            "bias",
            f"word={lower[i]}",
            f"start={lower[i][:3]}",
            f"end={lower[i][-3:]}",
            f"shape={shapes[i]}",
            f"word-1={lower[i - 1]}",
            f"word+1={lower[i + 1]}",
            f"shapes={shapes[i - 1]} {shapes[i]} {shapes[i + 1]}",
        ]
        for i in range(1, len(sentence) + 1)
    ]


class RandomFieldTagger(BaseEstimator):
    """A linear-chain conditional random field from CRFsuite, on words, affixes, shapes and neighbours.

    Args:
        l1: The strength of L1 regularisation.
        l2: The strength of L2 regularisation.
        iterations: The most steps of L-BFGS.

    >>> from foldwise.learners.taggers import RandomFieldTagger
    >>> words, tags = [["Ada", "left"], ["at", "Acme"]], [["B-PER", "O"], ["O", "B-ORG"]]
    >>> RandomFieldTagger().fit(words, tags).predict([["at", "Acme"]])
    [['O', 'B-ORG']]
    """

    def __init__(self, l1: float = 0.0, l2: float = 0.05, iterations: int = 50) -> None:
        self.l1, self.l2, self.iterations = l1, l2, iterations

    def fit(self, X: Words, y: Words) -> Self:
        sentences, tags = _tagged(X, y)
        settings = {"c1": self.l1, "c2": self.l2, "max_iterations": self.iterations}
        trainer = import_extra("pycrfsuite", "tagging").Trainer(
            "lbfgs", settings | {"feature.possible_transitions": True}, verbose=False
        )
        for words, codes in zip(
            sentences, in_sentences(tags.codes.astype(str).tolist(), tags.bounds), strict=True
        ):
            if codes:
                trainer.append(_features(words), codes)
        with TemporaryDirectory() as folder:  # CRFsuite trains only into a file.
            trainer.train(str(Path(folder, "model")))
            self.tags_ = tags.tags
            self.model_ = Path(folder, "model").read_bytes()
        return self

    def predict(self, X: Words) -> list[list[str]]:
        tagger = import_extra("pycrfsuite", "tagging").Tagger()
        with tagger.open_inmemory(self.model_):
            sentences, _ = sentence_rows(X, "the words")
            return [[self.tags_[int(code)] for code in tagger.tag(_features(words))] for words in sentences]


def _entry(name: str, summary: str, tagger: type, module: str, *traits: str) -> Entry:
    def make(_problem: Problem) -> Learner:
        import_extra(module, "tagging")  # Before any fit, so that it is no learner's failure.
        return Learner(tagger())

    return Entry(name, summary, {"tagging": make}, traits)


ENTRIES = (
    _entry(
        "hmm",
        "hidden Markov model for tagged sentences",
        HiddenMarkovTagger,
        "hmmlearn",
        "generative",
        "parametric",
    ),
    _entry(
        "crf",
        "conditional random field for tagged sentences",
        RandomFieldTagger,
        "pycrfsuite",
        "discriminative",
        "linear",
        "parametric",
    ),
)
