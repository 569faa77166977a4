"""How many test rows are needed, and what a given number can show."""

from foldwise.studies.plan.result import Plan
from foldwise.studies.plan.verb import plan

__all__ = ["Plan", "plan"]
