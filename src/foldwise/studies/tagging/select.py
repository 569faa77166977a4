"""Tagging learners on shared splits of the sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import InputError, check_choice, counted, import_extra, quoted
from foldwise.core.inputs import check_aligned
from foldwise.core.labels import as_labels
from foldwise.core.sentences import as_sentences, check_same_tokens, sentence_rows
from foldwise.experiment.data import Data
from foldwise.experiment.loop import Candidates, cross_fit
from foldwise.learners.learner import Learner
from foldwise.learners.taggers import TAGGERS
from foldwise.metrics.tagging import Tagging, TaggingMetric, Truth, sentence_sums
from foldwise.splits import KFold, as_splits
from foldwise.studies.findings import Findings, by_name
from foldwise.studies.on_folds import DEFAULT_SPLITS, Measure, OnFolds
from foldwise.studies.tagging.scoring import SpanReport, metrics_for

# Up to this many tokens, fitting is quick enough to repeat the folds.
_FEW_TOKENS = 10_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TaggerSelection(Findings):
    refit: Callable[[], Any]

    @cached_property
    def model(self) -> Any:
        """The best tagger, fitted on all the sentences when it is first asked for."""
        return self.refit()

    def predict(self, sentences: Any) -> list[list[str]]:
        return self.model.predict(sentences)


def _learner(spec: Any) -> Learner:
    if not isinstance(spec, str):
        return spec if isinstance(spec, Learner) else Learner(spec)
    check_choice("tagger", spec, TAGGERS)
    import_extra(TAGGERS[spec].extra, "tagging")
    return Learner(TAGGERS[spec]())


def _tags(model: Any, X: Any, _y: Any) -> list[list[str]]:
    return [list(tags) for tags in model.predict(X)]


def _scores(metrics: Sequence[TaggingMetric], truth: Any, predicted: Any, name: str) -> list[float]:
    rows = sentence_sums(
        Tagging(Truth(as_sentences(truth, "the truth")), predicted, f"the tags of {name}"), metrics
    )
    return [metric.score(rows) for metric in metrics]


@dataclass(frozen=True)
class _Corpus:
    data: Data
    groups: Any
    metrics: Sequence[TaggingMetric]
    inner: Any
    jobs: int
    seed: int

    def tagged(self, name: str, learner: Learner, pairs: Any, settings: Any) -> list[list[Any]]:
        options: dict[str, Any] = {
            "settings": settings,
            "seed": self.seed,
            "jobs": self.jobs,
            "name": quoted(name),
        }
        return [[each.test for each in row] for row in cross_fit(learner, self.data, pairs, _tags, **options)]

    def scores(self, name: str, pairs: Any, tagged: Sequence[Any]) -> Floats:
        """Splits by metrics."""
        truths = ([self.data.y[row] for row in test] for _, test in pairs)
        return np.array(list(map(partial(_scores, self.metrics, name=quoted(name)), truths, tagged)))

    def tuned(self, name: str, learner: Learner, rows: Any) -> int:
        """The place of the setting that does best in a cross-validation within these rows."""
        settings = learner.settings(self.seed)
        if len(settings) == 1:
            return 0
        groups = None if self.groups is None else self.groups.codes[rows]
        inner = as_splits(
            KFold(3) if self.inner is None else self.inner, len(rows), None, groups, seed=self.seed
        )
        pairs = [(rows[train], rows[test]) for train, test in inner]
        found = [self.scores(name, pairs, tags)[:, 0] for tags in self.tagged(name, learner, pairs, settings)]
        return int(np.nan_to_num(found).mean(1).argmax())

    def nested(self, name: str, learner: Learner, pairs: Sequence[Any]) -> list[Any]:
        """The tags of each split's test sentences, from the setting that its training sentences chose."""
        chosen = [self.tuned(name, learner, train) for train, _ in pairs]
        tagged: dict[int, Any] = {}
        for place in set(chosen):
            splits = [split for split, own in enumerate(chosen) if own == place]
            settings = [learner.settings(self.seed)[place]]
            tagged |= zip(
                splits, self.tagged(name, learner, [pairs[s] for s in splits], settings)[0], strict=True
            )
        return [tagged[split] for split in range(len(pairs))]

    def refit(self, name: str, learner: Learner) -> Any:
        place = self.tuned(name, learner, np.arange(len(self.data.y)))
        return Candidates(learner, None, self.seed).refit(self.data, np.arange(len(self.data.y)), place)


def select_taggers(
    X: Any,
    y: Any,
    learners: Any = None,
    *,
    metric: Any = None,
    scheme: str | None = None,
    splits: Any = None,
    inner: Any = None,
    groups: Column | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
) -> TaggerSelection:
    """X and y have a list for each sentence: of its words (or whatever the taggers take), and of their tags."""
    truth, (words, bounds) = Truth(as_sentences(y, "the truth")), sentence_rows(X, "the words")
    check_same_tokens(truth.sentences, bounds, "the words")
    check_aligned({"the words": X, "the truth": y, "the groups": groups})
    asked = [] if metric is None else metric if isinstance(metric, list | tuple) else [metric]
    metrics = metrics_for(truth.sentences, asked, scheme)
    # Faults of the truth show now, with their place in the whole corpus, and not after the fitting.
    sentence_sums(Tagging(truth, truth.sentences), metrics)
    named = {
        name: _learner(spec)
        for name, spec in by_name(tuple(TAGGERS) if learners is None else learners).items()
    }
    labels, tokens = None if groups is None else as_labels(groups, "the groups"), int(bounds[-1])
    default = DEFAULT_SPLITS if tokens <= _FEW_TOKENS else KFold(5)
    folds = OnFolds.of(default if splits is None else splits, len(words), None, labels, confidence, seed)
    corpus = _Corpus(Data(list(words), truth.sentences.to_lists()), labels, metrics, inner, jobs, seed)

    pairs = list(folds.splits)
    tagged = {name: corpus.nested(name, learner, pairs) for name, learner in named.items()}
    scores = {
        name: dict(zip((m.name for m in metrics), corpus.scores(name, pairs, tags).T, strict=True))
        for name, tags in tagged.items()
    }
    lacking = "some fold has no span to count; use fewer folds"
    standings = folds.standings(scores, [Measure(m.name, bounds=m.bounds, lacking=lacking) for m in metrics])

    first = slice(folds.splits.folds)
    tested = Truth(
        as_sentences([corpus.data.y[row] for _, test in pairs[first] for row in test], "the truth")
    )
    spans = SpanReport.of(
        {n: Tagging(tested, list(chain(*tags[first]))) for n, tags in tagged.items()}, metrics
    )
    notes = [*folds.splits.notes, *(spans.notes() if spans else [])]
    notes += ["The spans by type are those of the first repeat."] * bool(spans and folds.splits.repeats > 1)

    def refit() -> Any:
        if standings.best is None:
            raise InputError(f"No tagger is the best, since {standings.metric} is undefined: {lacking}.")
        return corpus.refit(standings.best, named[standings.best])

    return TaggerSelection(
        f"{counted(len(named), 'tagger')} on {counted(len(words), 'sentence')}",
        standings,
        folds.facts(seed) | {"Rows": f"{counted(len(words), 'sentence')}, {counted(tokens, 'token')}"},
        folds.fields(seed) | {"unit": "sentence", "tokens": tokens} | (spans.contents() if spans else {}),
        notes,
        own_tables=spans.tables(standings.order) if spans else (),
        refit=refit,
    )
