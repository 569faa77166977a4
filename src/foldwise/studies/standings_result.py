"""What the results of `compare`, `select` and `rank` share."""

from collections.abc import Mapping, Sequence

from foldwise.core.estimate import Estimate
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

    def model_names(self) -> Sequence[str]:
        return list(self.standings.models)
