"""Ranks, tests and diagrams for a table of algorithms' scores."""

from foldwise.studies.rank.result import Ranking
from foldwise.studies.rank.verb import rank

__all__ = ["Ranking", "rank"]
