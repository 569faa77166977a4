"""Groups of models of which no two were shown to differ."""

from collections.abc import Callable, Sequence
from itertools import combinations, product


def groups_of(names: Sequence[str], alike: Callable[[str, str], bool]) -> list[list[str]]:
    """Maximal groups, such that two models share a group just when they are alike. `names` are best first.

    Listing every maximal group can take exponential time, so one is grown from each pair not yet covered.
    Where the tests follow the ranks, as Nemenyi's do, that finds exactly the usual bars.
    """
    count = len(names)
    neighbours: list[set[int]] = [set() for _ in names]
    for a, b in combinations(range(count), 2):
        if alike(names[a], names[b]):
            neighbours[a].add(b)
            neighbours[b].add(a)
    uncovered = [set(others) for others in neighbours]
    groups = []
    for first in range(count):
        while uncovered[first]:
            last = max(uncovered[first])
            group, candidates = {first, last}, neighbours[first] & neighbours[last]
            # First the models that cover a new pair, which keeps the groups few; then any that fit.
            for must_cover, model in product((True, False), range(count)):
                if model in candidates and not (must_cover and uncovered[model].isdisjoint(group)):
                    group.add(model)
                    candidates &= neighbours[model]
            for model in group:
                uncovered[model] -= group
            groups.append(sorted(group))
    return [[names[model] for model in group] for group in sorted(groups)]
