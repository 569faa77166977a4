"""What `rank` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import counted, listed
from foldwise.report import wording
from foldwise.report.views import Chart, RankChart, Table
from foldwise.stats.bayesian import Posterior
from foldwise.stats.nemenyi import critical_difference
from foldwise.stats.result import TestResult
from foldwise.studies import standings_views
from foldwise.studies.rank import tables
from foldwise.studies.rank.groups import groups_of
from foldwise.studies.rank.methods import methods_of
from foldwise.studies.rank.posthoc import ON_RANKS, SELF_ADJUSTING, Posthoc, why_powerless
from foldwise.studies.rank.scores import Scores
from foldwise.studies.rank.standings import OMNIBUS_NAMES, RankStandings
from foldwise.studies.result import Result

_WEIGH_SIZES = ("wilcoxon", "permutation", "paired_t", "bayesian")


def _scales_differ(values: Floats) -> bool:
    small, large = np.quantile(np.abs(values).max(axis=1), [0.1, 0.9])
    return bool(large > 100 * small > 0)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """`omnibus` is the test that had to reject first; there is none for two models, or for one data set."""

    standings: RankStandings
    scores: Scores
    posthoc: Posthoc
    records: tables.Records
    omnibus_tests: Sequence[TestResult]
    omnibus: TestResult | None
    averaged: bool

    @property
    def best(self) -> str:
        return self.standings.order[0]

    @property
    def tied(self) -> list[str]:
        return self.standings.tied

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
        rows, models = self.scores.values.shape
        confidence = self.standings.confidence
        return (
            None
            if self.posthoc.splitting
            else critical_difference(models, rows, confidence=confidence, control=control)
        )

    def methods(self) -> str:
        """A paragraph for a paper, followed by its references."""
        return methods_of(self.scores, self.posthoc, self.omnibus, self.averaged, len(self.standings.pairs))

    def _scope(self) -> str:
        splitting = self.posthoc.splitting
        return splitting.description if splitting else counted(len(self.scores.datasets), "data set")

    def title(self) -> str:
        return f"{counted(len(self.scores.models), 'model')} over {self._scope()}"

    def model_names(self) -> Sequence[str]:
        return self.standings.order

    def verdict(self) -> list[str]:
        standings, pairs = self.standings, self.standings.pairs
        if not any(wins or losses for wins, _, losses in self.records.values()):
            return [f"There is no difference: the models' scores are identical over {self._scope()} (p = 1)."]
        key = standings.ordered_by
        values = {name: standings.models[name][key].value for name in standings.order}
        leaders = [name for name, value in values.items() if value == values[self.best]]
        measure = (
            f"mean rank, {values[self.best]:.2f}"
            if key == "mean_rank"
            else f"mean {key}, {wording.number(values[self.best])}"
        )
        subject = f"{listed(leaders, 4, quote=False)} {'share' if leaders[1:] else 'has'}"
        sentences = [f"{subject} the best {measure}, over {self._scope()}."]
        if self.omnibus is not None:
            finding = (
                "The models differ"
                if standings.omnibus_rejects
                else "No difference among the models was shown"
            )
            sentences.append(
                f"{finding} ({OMNIBUS_NAMES[self.omnibus.method]}, {wording.p_phrase(self.omnibus.p)})."
            )
        if powerless := self._powerless():
            return [*sentences, powerless]
        if standings.omnibus_rejects:
            detail = "" if self.posthoc.name in SELF_ADJUSTING else ", Holm-adjusted"
            detail = detail if len(pairs) > 1 else f", {wording.p_phrase(pairs[0].p_adjusted)}"
            sentences.append(
                f"{standings.standing_of(standings.control or self.best)} ({standings.test_name}{detail})."
            )
        return sentences + self._equivalences()

    def _powerless(self) -> str | None:
        return why_powerless(self.posthoc, self.scores.models, len(self.scores.datasets))

    def _equivalences(self) -> list[str]:
        equivalent = [
            f"{pair.a} and {pair.b}"
            for pair in self.standings.pairs
            if isinstance(pair.test, Posterior) and pair.test.equivalent >= self.standings.confidence
        ]
        chance = wording.percent(self.standings.confidence)
        return [
            f"Practically equivalent, with a chance of at least {chance}: {'; '.join(equivalent)}."
        ] * bool(equivalent)

    def remarks(self) -> list[str]:
        standings, notes = self.standings, list(self.scores.notes)
        if self.averaged:
            notes.append("Runs and folds were averaged, so that each data set counts once.")
        if splitting := self.posthoc.splitting:
            notes.append(
                f"The scores are from one data set, taken as {splitting.description}, with "
                f"{splitting.test_share:.3g} test rows for each training row and the same splits for all models."
            )
        if self.omnibus is not None and self.omnibus.note:
            notes.append(f"Friedman's test: {self.omnibus.note}.")
        if standings.winners and not standings.omnibus_rejects:
            notes.append(
                "Some pairs have a small adjusted p, but none counts, as the omnibus test did not reject."
            )
        by_note: dict[str, list[str]] = {}
        for pair in standings.pairs:
            if pair.test.note:
                by_note.setdefault(pair.test.note, []).append(f"{pair.a} against {pair.b}")
        notes += [f"For {listed(names, 3, quote=False)}, {note}." for note, names in by_note.items()]
        if self.posthoc.name in _WEIGH_SIZES and _scales_differ(self.scores.values):
            notes.append(
                "The scores' scale differs more than a hundredfold between data sets, so the large ones weigh most "
                "in the pairs and the means. The sign test (--posthoc sign) weighs all alike."
            )
        if self._powerless():
            notes.append(f"There are too few data sets for {standings.test_name} ever to reject.")
        return notes

    def tables(self) -> list[Table]:
        standings = self.standings
        return [
            tables.rank_table(standings, self.records, self._scope()),
            *([tables.omnibus_table(self.omnibus_tests, self.omnibus)] if self.omnibus else []),
            tables.pair_table(standings, self.records, self.posthoc),
            *([tables.group_table(standings, self.groups)] if self.groups else []),
            *([] if self.posthoc.splitting else [tables.score_table(standings, self.scores)]),
        ]

    def charts(self) -> list[Chart]:
        standings, name = self.standings, self.posthoc.name
        scope = f" Only pairs with {standings.control} were tested." if standings.control else ""
        diagram = RankChart(
            "ranks",
            "Critical-difference diagram",
            self.mean_ranks,
            self.groups,
            self._critical(control=name == "bonferroni_dunn") if name in SELF_ADJUSTING else None,
            caption=f"Joined models were not shown to differ by {standings.test_name}, "
            f"at the {wording.percent(1 - standings.confidence)} level.{scope}",
        )
        if name in ON_RANKS:
            return [diagram]
        return [diagram, standings_views.difference_chart(standings, self.posthoc.rope, standings.control)]

    def facts(self) -> Mapping[str, str]:
        paragraph, _, references = self.methods().partition("\n\n")
        seed = {"Seed": str(self.posthoc.seed)} if self.posthoc.name in ("bayesian", "permutation") else {}
        return {"Design": self._scope(), "Methods": paragraph, "References": references.strip(), **seed}

    def contents(self) -> dict[str, Any]:
        standings, splitting = self.standings, self.posthoc.splitting
        shared = standings.to_dict()
        for entry, pair in zip(shared["pairs"], standings.pairs, strict=True):
            entry |= zip(("wins", "ties", "losses"), self.records[pair.a, pair.b], strict=True)
            if isinstance(test := pair.test, Posterior):
                entry |= {"greater": test.greater, "equivalent": test.equivalent, "less": test.less}
        return shared | {
            "rows": len(self.scores.values),
            "datasets": list(self.scores.datasets),
            "left_out": list(self.scores.left_out),
            "ordered_by": standings.ordered_by,
            "posthoc": self.posthoc.name,
            "difference_in": "mean_rank" if self.posthoc.name in ON_RANKS else standings.metric,
            "control": standings.control,
            "test_share": splitting and splitting.test_share,
            "omnibus": self.omnibus,
            "omnibus_tests": {test.method: test for test in self.omnibus_tests},
            "critical_difference": self.critical_difference,
            "groups": self.groups,
            "methods": self.methods(),
        }
