"""What `rank` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import counted, listed
from foldwise.core.notes import Note, subjects_by_remark
from foldwise.inference.standings import Pair, Recommendation
from foldwise.report import wording
from foldwise.report.views import Chart, RankChart, TableView
from foldwise.stats.bayesian import Posterior
from foldwise.stats.midranks import ranks_of
from foldwise.stats.nemenyi import critical_difference
from foldwise.stats.result import TestResult
from foldwise.studies import standings_views
from foldwise.studies.rank import tables
from foldwise.studies.rank.grid import ScoreGrid
from foldwise.studies.rank.groups import groups_of
from foldwise.studies.rank.paragraph import steps_of
from foldwise.studies.rank.posthoc import (
    ON_RANKS,
    SELF_ADJUSTING,
    Posthoc,
    Records,
    simultaneous_pairs,
    why_powerless,
)
from foldwise.studies.rank.standings import OMNIBUS_NAMES, RankStandings
from foldwise.studies.standings_result import StandingsResult

_WEIGH_SIZES = ("wilcoxon", "permutation", "paired_t", "bayesian")


def _scales_differ(values: Floats) -> bool:
    small, large = np.quantile(np.abs(values).max(axis=1), [0.1, 0.9])
    return bool(large > 100 * small > 0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(StandingsResult):
    """What `rank` returns. Print it for the verdict and the evidence.

    Attributes:
        standings: Each model's estimates, and the test of each pair.
        scores: The table as it was read, with a row for each data set or fold.
        posthoc: The test of the pairs, with its options.
        omnibus: The test that had to reject first. There is none for two models, or for one data set.
        omnibus_tests: Every form of Friedman's test.
        records: The wins, ties and losses of each pair's first model.

    >>> result = fw.rank({"a": [0.9, 0.8, 0.7, 0.8], "b": [0.8, 0.7, 0.6, 0.7], "c": [0.5] * 4}, "higher")
    >>> result.mean_ranks, result.groups
    ({'a': 1.0, 'b': 2.0, 'c': 3.0}, [['a', 'b'], ['b', 'c']])
    """

    standings: RankStandings
    scores: ScoreGrid
    posthoc: Posthoc
    records: Records
    omnibus_tests: Sequence[TestResult]
    omnibus: TestResult | None

    @property
    def best(self) -> str:
        """The model with the best mean rank; over folds, the best mean score."""
        return self.standings.order[0]

    @property
    def pairs(self) -> Sequence[Pair]:
        """The test of each pair of models. Its `bounds` are in mean ranks where the test is of those."""
        return self._shown.pairs

    @cached_property
    def recommendation(self) -> Recommendation | None:
        """The best-ranked model that no other beats. Its risk is in mean ranks where the test is of those."""
        shown = self._shown
        unbeaten = (name for name in shown.order if not any(shown.beats(n, name) for n in shown.order))
        return replace(shown, preferred=next(unbeaten, None)).recommendation

    @property
    def mean_ranks(self) -> dict[str, float]:
        """Best first."""
        return {name: self.standings.models[name]["mean_rank"].value for name in self.standings.order}

    @cached_property
    def groups(self) -> list[list[str]]:
        """Sets of models of which no two were shown to differ."""
        standings = self.standings
        return groups_of(
            standings.order, lambda a, b: standings.was_tested(a, b) and not standings.differ(a, b)
        )

    @property
    def critical_difference(self) -> float | None:
        """Nemenyi's, whichever test decided. Folds of one data set have none."""
        return self._critical(control=False)

    def _critical(self, control: bool) -> float | None:
        if self.posthoc.splitting:
            return None
        rows, models = self.scores.values.shape
        return critical_difference(models, rows, confidence=self.standings.confidence, control=control)

    def _steps(self) -> list[str]:
        return steps_of(self.scores, self.posthoc, self.omnibus, len(self.standings.pairs))

    @cached_property
    def _shown(self) -> RankStandings:
        """The standings with the intervals that are shown beside the verdict."""
        ranks = ranks_of(self.scores.values, self.standings.better)
        return replace(
            self.standings, pairs=simultaneous_pairs(self.posthoc, self.scores, ranks, self.standings)
        )

    def _scope(self) -> str:
        splitting = self.posthoc.splitting
        return splitting.description if splitting else counted(len(self.scores.datasets), "data set")

    def title(self) -> str:
        return f"{counted(len(self.scores.models), 'model')} over {self._scope()}"

    def model_names(self) -> Sequence[str]:
        return self.standings.order

    def verdict(self) -> list[str]:
        standings = self.standings
        if not any(record.wins or record.losses for record in self.records.values()):
            return [f"There is no difference: the models' scores are identical over {self._scope()} (p = 1)."]
        sentences = [self._leader_sentence()]
        if omnibus := self.omnibus:
            finding = (
                "The models differ"
                if standings.omnibus_rejects
                else "No difference among the models was shown"
            )
            sentences.append(f"{finding} ({OMNIBUS_NAMES[omnibus.method]}, {wording.p_phrase(omnibus.p)}).")
        if powerless := why_powerless(self.posthoc, *self.scores.values.shape):
            return [*sentences, powerless]
        if standings.omnibus_rejects and (standing := standings.standing_of(standings.control or self.best)):
            method = standings.test_name
            if len(standings.pairs) == 1:
                method += f", {wording.p_phrase(standings.pairs[0].p_adjusted)}"
            elif self.posthoc.is_bayesian:
                method += ", allowing for the number of pairs"
            elif self.posthoc.name not in SELF_ADJUSTING:
                method += ", Holm-adjusted"
            sentences.append(f"{standing} ({method}).")
        if (advice := self.recommendation) and advice.risk > 0:
            unit = standings.difference_in.replace("mean_rank", "mean rank")
            sentences.append(f"No rival is more than {wording.number(advice.risk)} better in {unit}.")
        equivalent = [
            f"{pair.a} and {pair.b}"
            for pair in standings.pairs
            if standings_views.are_equivalent(standings, pair.a, pair.b)
        ]
        if equivalent:
            chance = wording.percent(standings.confidence)
            sentences.append(
                f"Practically equivalent, with a chance of at least {chance}: {'; '.join(equivalent)}."
            )
        return sentences

    def _leader_sentence(self) -> str:
        key = self.standings.ordered_by
        values = {name: self.standings.models[name][key].value for name in self.standings.order}
        best = values[self.best]
        leaders = [name for name, value in values.items() if value == best]
        advised = self.recommendation.model if self.recommendation else self.best
        subject = "it" if leaders == [advised] else listed(leaders, 4, quote=False)
        subject += " share" if leaders[1:] else " has"
        score = f"rank, {best:.2f}" if key == "mean_rank" else f"{key}, {wording.number(best)}"
        return f"Use {advised}: {subject} the best mean {score}, over {self._scope()}."

    def remarks(self) -> list[str]:
        standings = self.standings
        notes = list(self.scores.notes)
        if self.scores.failures:
            notes.append(
                f"Ranked last: {counted(self.scores.failures, 'missing score')}. In the means and differences, "
                "each counts as just worse than the worst rival's."
            )
        if splitting := self.posthoc.splitting:
            design = f"{splitting.test_share:.3g} test rows for each training row"
            notes.append(
                Note(f"The splits are taken to be the same for all models, with {design}.", "reading")
            )
        if widening := self.posthoc.widening:
            note = "There are too few data sets for Wilcoxon's test ever to reject, so mean ranks decide."
            if widening > 1:
                note += f" One model's ranks vary much, so the critical difference is {widening:.2f} times the usual one."
            notes.append(note)
        if self.omnibus is not None and self.omnibus.note:
            notes.append(f"Friedman's test: {self.omnibus.note}.")
        if standings.winners and not standings.omnibus_rejects:
            notes.append(
                "Some pairs have a small adjusted p, but none counts, as the omnibus test did not reject."
            )
        on_pairs = subjects_by_remark(
            (f"{pair.a} against {pair.b}", pair.test.note) for pair in standings.pairs
        )
        notes += [f"For {listed(names, 3, quote=False)}, {note}." for note, names in on_pairs.items()]
        if self.posthoc.name in _WEIGH_SIZES and _scales_differ(self.scores.values):
            notes.append(
                "The scores' scale differs more than a hundredfold between data sets, so the large ones weigh most "
                "in the pairs and the means. The sign test (--posthoc sign) weighs all alike."
            )
        if why_powerless(self.posthoc, *self.scores.values.shape):
            notes.append(f"There are too few data sets for {standings.test_name} ever to reject.")
        return notes

    def tables(self) -> list[TableView]:
        standings = self.standings
        found = [tables.rank_table(standings, self.scores, self.records, self._scope())]
        if self.omnibus:
            found.append(tables.omnibus_table(self.omnibus_tests, self.omnibus))
        found.append(tables.pair_table(self._shown, self.records, self.posthoc))
        if self.groups:
            found.append(tables.group_table(standings, self.groups))
        return [*found, tables.score_table(standings, self.scores, self.posthoc.splitting is not None)]

    def charts(self) -> list[Chart]:
        standings = self.standings
        level = wording.percent(1 - standings.confidence)
        caption = f"Joined models were not shown to differ by {standings.test_name}, at the {level} level."
        if standings.control:
            caption += f" Only pairs with {standings.control} were tested."
        diagram = RankChart(
            "ranks",
            "Critical-difference diagram",
            self.mean_ranks,
            self.groups,
            self._deciding_gap(),
            caption=caption,
        )
        if self.posthoc.name in ON_RANKS:
            return [diagram]
        differences = standings_views.difference_chart(self._shown, self.posthoc.rope, standings.control)
        caption = (
            f"Bars are {wording.percent(standings.confidence)} intervals, adjusted for the number of pairs."
        )
        return [diagram, replace(differences, caption=caption)]

    def _deciding_gap(self) -> float | None:
        gap = self._critical(control=self.posthoc.control is not None)
        return gap * (self.posthoc.widening or 1) if gap and self.posthoc.name in SELF_ADJUSTING else None

    def facts(self) -> Mapping[str, str]:
        seed = {"Seed": str(self.posthoc.seed)} if self.posthoc.name in ("bayesian", "permutation") else {}
        return {"Design": self._scope(), **self._methods_as_facts(), **seed}

    def contents(self) -> dict[str, Any]:
        standings = self.standings
        splitting = self.posthoc.splitting
        shared = self._shown.to_dict()
        for entry, pair in zip(shared["pairs"], standings.pairs, strict=True):
            entry |= self.records[pair.a, pair.b]._asdict()
            if isinstance(test := pair.test, Posterior):
                entry |= {"greater": test.greater, "equivalent": test.equivalent, "less": test.less}
        return shared | {
            "recommendation": self.recommendation,
            "rows": len(self.scores.values),
            "datasets": list(self.scores.datasets),
            "left_out": list(self.scores.left_out),
            "ordered_by": standings.ordered_by,
            "posthoc": self.posthoc.name,
            "difference_in": standings.difference_in,
            "control": standings.control,
            "test_share": splitting and splitting.test_share,
            "omnibus": self.omnibus,
            "omnibus_tests": {test.method: test for test in self.omnibus_tests},
            "critical_difference": self.critical_difference,
            "groups": self.groups,
            "methods": self.methods(),
        }
