"""A result made of given views, so that the report can be tested apart from any statistic."""

from dataclasses import dataclass, field

import pytest

from foldwise.studies.result import Result


@dataclass(repr=False)
class Made(Result):
    shown_tables: list = field(default_factory=list)
    shown_charts: list = field(default_factory=list)
    names: list = field(default_factory=list)
    words: str = "Nothing to decide."
    points: object = None

    def title(self):
        return self.words

    def verdict(self):
        return [self.words]

    def tables(self):
        return self.shown_tables

    def charts(self):
        return self.shown_charts

    def facts(self):
        return {self.words: self.words}

    def remarks(self):
        return [self.words]

    def contents(self):
        return {}

    def model_names(self):
        return self.names

    def panel(self):
        return self.points


@pytest.fixture
def made():
    return Made
