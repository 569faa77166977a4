"""Tune learners, compare them on shared splits, and keep the winner."""

from foldwise.studies.select.final import saved_model
from foldwise.studies.select.new_rows import predict
from foldwise.studies.select.result import Selection
from foldwise.studies.select.stored import load
from foldwise.studies.select.verb import select

__all__ = ["Selection", "load", "predict", "saved_model", "select"]
