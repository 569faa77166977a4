"""The sentences that open a comparison."""

import math
from collections.abc import Mapping, Sequence

from foldwise.inference.standings import Standings
from foldwise.metrics.requirements import Requirement
from foldwise.metrics.thresholds import Threshold
from foldwise.studies import standings_views
from foldwise.studies.compare.changes import Changes
from foldwise.studies.compare.differences import Contrasts
from foldwise.studies.compare.gate import Gate, recommendation_of


def sentences_of(
    differences: Contrasts,
    gate: Gate | None,
    thresholds: Mapping[str, Threshold],
    changes: Sequence[Changes],
    unit: str,
) -> list[str]:
    """The decision; then the chosen challenger's threshold, its subgroups, and what it fixed and broke."""
    standings, criteria = differences.standings, differences.criteria
    challengers = [name for name in standings.order if name != criteria.baseline]
    sentences = [] if gate is None else gate.sentences()
    advice = recommendation_of(standings, gate)
    if gate is not None and not gate.passed and advice and advice.model in challengers:
        sentences.append(f"Use {advice.model}, the best of those that pass every check.")
    # A gate decides on a lone challenger, and the leader may be one that failed it.
    if gate is None or (gate.passed and len(challengers) > 1):
        sentences += standings_views.sentences(standings)
    elif standings.best is not None:
        sentences += standings_views.against_chance(standings, standings.best)
    chosen = advice.model if advice and advice.model in challengers else challengers[0]
    if chosen in thresholds:
        sentences.append(_on_threshold(standings, chosen, thresholds[chosen], criteria.floor))
    sentences += differences.sentences()
    if nearest := next((each for each in changes if each.model == chosen), None):
        against = f"Against {nearest.reference}, " if criteria.baseline is None else ""
        sentences.append(against + nearest.sentence(unit))
    return sentences


def _on_threshold(standings: Standings, name: str, chosen: Threshold, floor: Requirement | None) -> str:
    if math.isinf(chosen.threshold):
        return f"The best rule for {name} is {chosen.rule}."
    advice = f"Cut the scores of {name} at {chosen}"
    if floor is None:
        return f"{advice}."
    expected = standings.models[name][floor.metric]
    doubt = "" if floor.is_cleared_by(expected) else f", so it may miss {floor.level:g}"
    return (
        f"{advice}: on new rows, expect {floor.metric} {standings_views.phrase(standings, expected)}{doubt}."
    )
