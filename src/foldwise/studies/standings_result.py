"""What the results of `compare`, `select` and `rank` share."""

from collections.abc import Mapping, Sequence

from foldwise.core.estimate import Estimate
from foldwise.core.version import VERSION
from foldwise.inference.standings import Pair, Recommendation, Standings
from foldwise.studies.result import Result


class StandingsResult(Result):
    """A result in which models compete."""

    standings: Standings

    @property
    def models(self) -> Mapping[str, Mapping[str, Estimate]]:
        """Each model's value and interval for each metric, as in `models["new"]["roc_auc"].low`."""
        return self.standings.models

    @property
    def pairs(self) -> Sequence[Pair]:
        """The test of each pair of models, in the deciding metric."""
        return self.standings.pairs

    @property
    def best(self) -> str | None:
        """The leader, or None if no model has a value."""
        return self.standings.best

    @property
    def tied(self) -> list[str]:
        """The leader and every model that was not shown to be worse, best first."""
        return self.standings.tied

    @property
    def recommendation(self) -> Recommendation | None:
        """The model to use, and the most that any rival may be better by."""
        return self.standings.recommendation

    def methods(self, *, latex: bool = False) -> str:
        """A paragraph for a paper, followed by its references. `latex` escapes it, and parts the references."""
        from foldwise.report.citations import with_references

        level = f"Tests were two-sided at the {1 - self.standings.confidence:.10g} level"
        return with_references([*self._steps(), f"{level}, and computed with foldwise {VERSION}."], latex)

    def _steps(self) -> list[str]:
        """What was done, a sentence for each step. A verb puts its design before these."""
        from foldwise.report.citations import in_words

        standings, steps = self.standings, []
        if intervals := in_words(row[standings.metric].method for row in self.models.values()):
            steps.append(f"Intervals for {standings.metric} were found by {intervals}.")
        if self.pairs:
            steps.append(f"Models were compared in pairs by {in_words(p.test.method for p in self.pairs)}.")
        if len(self.pairs) > 1:
            steps.append(
                "Those behind the leader were ruled out one by one, as in the model confidence set (Hansen et al., "
                "2011), and the intervals of their gaps were widened to match."
            )
        return steps

    def _methods_as_facts(self) -> dict[str, str]:
        paragraph, _, references = self.methods().partition("\n\n")
        return {"Methods": paragraph} | ({"References": references.strip()} if references else {})

    def model_names(self) -> Sequence[str]:
        return list(self.standings.models)
