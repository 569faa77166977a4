"""Times foldwise beside its peers. Each module here has `cases()`, which yields `Case`s."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

REFERENCE_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def close(ours, theirs):
    return bool(np.allclose(ours, theirs, rtol=1e-6, atol=1e-9))


@dataclass(frozen=True)
class Case:
    """`build` makes the input and returns the calls to time: "foldwise" and each peer, by name.

    `agree` compares what foldwise's call returned with what a peer's did; None where the peer is only a
    yardstick. `targets` are speed-ups.
    Without `warm_up`, a call that takes seconds is timed on its only run.
    """

    name: str
    build: Callable[[], Mapping[str, Callable[[], Any]]]
    targets: Mapping[str, float] = field(default_factory=dict)
    agree: Callable[[Any, Any], bool] | None = close
    warm_up: bool = True
