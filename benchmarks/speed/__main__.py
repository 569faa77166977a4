"""python -m benchmarks.speed [MODULE ...] [--match TEXT]: a Markdown table of times and ratios."""

import argparse
import pkgutil
import sys
import time
import warnings
from importlib import import_module
from statistics import geometric_mean, median

from benchmarks import speed


def timed(call, clock, keep_slow_first_run):
    """The call's answer and its median time. A slow peer's first run counts, as warming up is lost in it."""
    start = clock()
    answer = call()
    times = [clock() - start]
    if times[0] < 1.5 or not keep_slow_first_run:
        times = []
        while not times or (sum(times) < 0.3 and len(times) < 300) or (len(times) < 3 and sum(times) < 1.5):
            start = clock()
            call()
            times.append(clock() - start)
    return answer, median(times)


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}" if seconds * scale < 999 else f"{seconds * scale:.0f} {unit}"


def run(case, clock):
    """Prints the case's row; returns the ratio to the fastest peer, and whether all peers agreed."""
    calls = dict(case.build())
    ours, our_time = timed(calls.pop("foldwise"), clock, not case.warm_up)
    cells, ratios, agreed = [], [], True
    for peer, call in calls.items():
        theirs, their_time = timed(call, clock, True)
        ratios.append(their_time / our_time)
        cell = f"{peer} {duration(their_time)}, **{ratios[-1]:,.{0 if ratios[-1] >= 20 else 1}f}x**"
        if peer in case.targets:
            cell += (
                f" (target {case.targets[peer]:g}x{'' if ratios[-1] >= case.targets[peer] else ', missed'})"
            )
        if case.agree and not case.agree(ours, theirs):
            cell, agreed = cell + " DISAGREES", False
        cells.append(cell)
    print(f"| {case.name} | {duration(our_time)} | {'; '.join(cells) or 'no peer'} |", flush=True)
    return min(ratios, default=None), agreed


def main():
    modules = [module.name for module in pkgutil.iter_modules(speed.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help=f"any of {', '.join(modules)}")
    parser.add_argument("--match", default="", help="only cases whose name holds this text")
    parser.add_argument("--cpu-time", action="store_true", help="this process's CPU time, for a busy machine")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    clock = time.process_time if options.cpu_time else time.perf_counter
    outcomes = []
    for name in options.modules or modules:
        print(f"\n### {name}\n\n| Work | foldwise | Peers, and foldwise's speed-up |\n|---|---|---|")
        cases = import_module(f"benchmarks.speed.{name}").cases()
        outcomes += [run(case, clock) for case in cases if options.match in case.name]
    if ratios := [ratio for ratio, _ in outcomes if ratio is not None]:
        print(
            f"\nAgainst the fastest peer of each of {len(ratios)} rows: geometric mean "
            f"{geometric_mean(ratios):.1f}x, behind in {sum(ratio < 1 for ratio in ratios)}."
        )
    return 0 if all(agreed for _, agreed in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
