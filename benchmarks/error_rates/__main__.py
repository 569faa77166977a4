"""python -m benchmarks.error_rates [PART ...]: the tables of docs/error-rates.md. Exits 1 if a promise fails."""

import argparse
import sys
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.error_rates import folds, plans, populations, ranks, settings, verdicts

MOST_FALSE_ALARMS = 0.065
LEAST_COVERAGE = 0.9
LEAST_GAIN = 2
LEAST_POWER_RATIO = 1.25
POWER_TOLERANCE = 0.03


def table(header, rows):
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def percent(rate):
    return "" if rate is None else f"{100 * rate:.1f}"


def by_setting(rates, columns):
    table(
        ["Setting", *columns],
        [[str(s), *(percent(row.get(name)) for name in columns)] for s, row in rates.items()],
    )


def levels_hold(rates, columns):
    return all(row.get(name, 0) <= MOST_FALSE_ALARMS for row in rates.values() for name in columns)


def equal(run):
    """The default test on equal learners."""
    held = True
    shaping = [*settings.CHOOSING, *settings.HARDEST, *settings.CONFIRMING, *settings.DESIGNS]
    for cases in (shaping, settings.FRESH):
        rates = run(verdicts.rejection_rates, cases, 400)
        by_setting(rates, verdicts.NULL_COLUMNS)
        held &= levels_hold(rates, verdicts.NULL_COLUMNS[:2])
    by_setting(run(verdicts.rejection_rates, settings.ALTERNATIVES, 400), verdicts.NULL_COLUMNS[::2])
    return held


def _summary(results, test):
    """Of some populations, over all their metrics and learners."""
    cells = [cell for result in results for (_, name), cell in result.items() if name == test]
    every = {key: np.concatenate([cell[key] for cell in cells]) for key in cells[0]}
    return {
        "Ruled out": 100 * every["ruled out"].mean(),
        "Width": np.median(every["width"]),
        "Coverage": 100 * every["coverage"].mean(),
        "Least": 100 * every["coverage"].min(),
        "Of one score": 100 * every["own coverage"].mean(),
    }


def real(run):
    """The default test on data sets drawn from real tables, each figure followed by the fold t test's."""
    held = True
    for cases, draws in ((populations.CHOOSING, 160), (populations.CONFIRMING, 200)):
        found = run(verdicts.on_population, cases, draws)
        lines = {str(case): [result] for case, result in found.items()} | {"All": list(found.values())}
        rows = []
        for name, results in lines.items():
            ours, theirs = _summary(results, "row t"), _summary(results, "fold t")
            digits = dict.fromkeys(ours, 1) | {"Width": 2}
            rows.append([name, *(f"{ours[k]:.{n}f} ({theirs[k]:.{n}f})" for k, n in digits.items())])
            held &= ours["Coverage"] >= 100 * LEAST_COVERAGE
        held &= ours["Ruled out"] >= LEAST_GAIN * theirs["Ruled out"]
        table(["Population", *ours], rows)
    return held


def choose(run):
    """Every test of fold scores on the settings that chose the fold t test, with its power."""
    every_candidate = partial(folds.rejection_rates, every_candidate=True)
    rates = run(every_candidate, settings.CHOOSING)
    (power,) = run(every_candidate, settings.ALTERNATIVES[:1]).values()
    rows = []
    for name in power:
        found = sorted(row[name] for row in rates.values() if name in row)
        over = f"{sum(rate > MOST_FALSE_ALARMS for rate in found)} of {len(found)}"
        rows.append([name, percent(found[0]), percent(found[-1]), over, percent(power[name])])
    table(["Test", "Fewest false alarms", "Most", "Settings above 6.5", "Power"], rows)
    rates |= run(folds.rejection_rates, settings.HARDEST)
    by_setting(rates, folds.SHOWN)
    return levels_hold(rates, folds.FOLD_T)


def confirm(run):
    rates = run(folds.rejection_rates, settings.CONFIRMING)
    by_setting(rates, folds.SHOWN)
    return levels_hold(rates, folds.FOLD_T)


def power(run):
    rates = run(folds.rejection_rates, settings.ALTERNATIVES)
    by_setting(rates, [name for name in folds.SHOWN if name != folds.FOLD_T[1]])
    first = rates[settings.ALTERNATIVES[0]]
    return first[folds.FOLD_T[0]] >= LEAST_POWER_RATIO * first["5×2cv t"]


def rank(run):
    rates = run(ranks.rejection_rates, ranks.TABLES)
    promised = ["rank's verdict", "rank's omnibus test"]
    by_setting(rates, [*promised, "textbook χ²", "textbook F", "Nemenyi", "unadjusted p"])
    by_setting(run(ranks.power, ranks.LADDERS), ["rank's verdict", "Nemenyi"])
    return levels_hold(rates, promised)


def plan(run):
    found = run(plans.achieved_power, plans.SCENARIOS)
    rows = [[str(s), f"{size:,}", percent(s.power), percent(rate)] for s, (size, rate) in found.items()]
    table(["Plan", "Rows", "Power asked for", "Power found"], rows)
    return all(abs(rate - scenario.power) <= POWER_TOLERANCE for scenario, (_, rate) in found.items())


def pilot(run):
    found = run(plans.power_after_pilot, plans.SMALL_PILOTS)
    rows = [
        [s.name, str(s.pilot_rows), f"{size:,}", percent(rate), percent(refused)]
        for s, (size, rate, refused) in found.items()
    ]
    table(["Pilot", "Its rows", "Median rows planned", "Power found", "No plan"], rows)
    return all(rate >= scenario.power - POWER_TOLERANCE for scenario, (_, rate, _) in found.items())


PARTS = {part.__name__: part for part in (equal, real, choose, confirm, power, rank, plan, pilot)}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--trials", type=int, help="for each setting, in place of the documented number")
    parser.add_argument("--jobs", type=int, default=-1, help="the figures do not depend on this")
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")

    def run(simulate, cases, trials=2_000):
        trials = options.trials or trials
        results = Parallel(options.jobs)(delayed(simulate)(case, trials) for case in cases)
        return dict(zip(cases, results, strict=True))

    failed = []
    for name in options.parts or PARTS:
        print(f"### {name}\n")
        failed += [] if PARTS[name](run) else [name]
    print(f"Promises broken in: {', '.join(failed)}." if failed else "Every promise held.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
