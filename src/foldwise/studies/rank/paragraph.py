"""What `rank` did, for a paper's methods section."""

from foldwise.core.errors import counted
from foldwise.report import wording
from foldwise.report.citations import in_words
from foldwise.stats.result import TestResult
from foldwise.studies.rank.grid import ScoreGrid
from foldwise.studies.rank.posthoc import SELF_ADJUSTING, Posthoc

_DETAILS = {
    "wilcoxon": " (Wilcoxon, 1945; Benavoli et al., 2016), with zero differences dropped; p-values are exact, "
    "given the ties, for up to 100 differences, and use the normal approximation above that",
    "nemenyi": " (Nemenyi, 1963)",
    "bayesian": " (Benavoli et al., 2017)",
}


def steps_of(grid: ScoreGrid, posthoc: Posthoc, omnibus: TestResult | None, pairs: int) -> list[str]:
    """Apart from the names in it, the text has no sign that LaTeX would misread."""
    models = counted(len(grid.models), "model")
    if posthoc.splitting:
        sentences = [f"We compared {models} on {posthoc.splitting.description}, the same for all."]
    else:
        sentences = [
            f"We ranked {models} on each of {counted(len(grid.datasets), 'data set')} (Demšar, 2006)."
        ]
    if grid.deviations is not None:
        sentences.append("Runs and folds were first averaged within each data set.")
    if grid.left_out:
        sentences.append(
            f"We left out {counted(len(grid.left_out), 'further data set')} with missing scores."
        )
    if grid.failures:
        sentences.append(f"We scored {counted(grid.failures, 'failed run')} just below the worst rival.")
    if omnibus is not None:
        sentences.append(_omnibus_sentence(omnibus))
    if posthoc.control:
        scope = f"Each model was compared with {posthoc.control}"
    else:
        scope = "Pairs of models were compared" if pairs > 1 else "The two were compared"
    test = in_words([posthoc.name]) if posthoc.splitting else posthoc.phrase + _DETAILS.get(posthoc.name, "")
    sentences.append(f"{scope} by {test}.")
    if posthoc.widening and posthoc.widening > 1:
        sentences.append(
            f"Its standard error was multiplied by {posthoc.widening:.2f}, to match the model whose ranks varied most."
        )
    if posthoc.is_bayesian:
        sentences.append(f"Differences within ±{posthoc.rope:g} counted as practically equivalent.")
        sentences.append("Twice the chance that a lead is not beyond that served as a p-value.")
    if pairs > 1 and posthoc.name not in SELF_ADJUSTING:
        sentences.append(f"The {pairs:,} p-values were adjusted by the step-down method (Holm, 1979).")
    return sentences


def _omnibus_sentence(test: TestResult) -> str:
    ties = "without" if test.method.endswith("textbook") else "with"
    value = wording.number(test.statistic, 2).replace("∞", "infinity")
    if isinstance(test.df, tuple):
        form = "in its F form (Iman and Davenport, 1980)"
        statistic = f"F({test.df[0]}, {test.df[1]}) = {value}"
    else:
        form = "with an exact p-value"
        statistic = f"chi-squared = {value}"
    p = wording.p_phrase(test.p).replace("<", "below")
    return (
        f"The omnibus rank test (Friedman, 1937), {form} and {ties} correction for ties, gave {statistic}, "
        f"{p}; a pair could count as different only if this test rejected."
    )
