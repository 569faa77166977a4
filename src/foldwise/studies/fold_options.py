"""The options that every study on folds takes."""

from collections.abc import Mapping
from typing import Any

from foldwise.core.arrays import Column
from foldwise.core.errors import check_choice
from foldwise.studies.roles.training import TableArguments


class FoldOptions(TableArguments, total=False):
    splits: Any
    groups: Column | None
    confidence: float
    jobs: int
    seed: int


def given_options(options: Mapping[str, Any], declared: type = FoldOptions) -> dict[str, Any]:
    """Those that are not None, as keywords of `Task.of`. A name that is not `declared` is refused."""
    for name in options:
        check_choice("option", name, declared.__annotations__)
    return {name: value for name, value in options.items() if value is not None}
