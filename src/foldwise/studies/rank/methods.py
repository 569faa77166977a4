"""The paragraph for a paper's methods section, with its references."""

from collections.abc import Sequence

from foldwise.core.errors import counted
from foldwise.core.version import VERSION
from foldwise.report import wording
from foldwise.stats.result import TestResult
from foldwise.studies.rank.grid import ScoreGrid
from foldwise.studies.rank.posthoc import SELF_ADJUSTING, Posthoc

_JMLR = "Journal of Machine Learning Research"
_REFERENCES = {
    "Alpaydin, 1999": "Alpaydin, E. (1999). Combined 5×2 cv F test for comparing supervised classification "
    "learning algorithms. Neural Computation, 11(8), 1885–1892.",
    "Benavoli et al., 2016": "Benavoli, A., Corani, G. and Mangili, F. (2016). Should we really use post-hoc "
    f"tests based on mean-ranks? {_JMLR}, 17(5), 1–10.",
    "Benavoli et al., 2017": "Benavoli, A., Corani, G., Demšar, J. and Zaffalon, M. (2017). Time for a change: "
    f"a tutorial for comparing multiple classifiers through Bayesian analysis. {_JMLR}, 18(77), 1–36.",
    "Demšar, 2006": f"Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. {_JMLR}, 7, 1–30.",
    "Dietterich, 1998": "Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised "
    "classification learning algorithms. Neural Computation, 10(7), 1895–1923.",
    "Friedman, 1937": "Friedman, M. (1937). The use of ranks to avoid the assumption of normality implicit in the "
    "analysis of variance. Journal of the American Statistical Association, 32(200), 675–701.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Iman and Davenport, 1980": "Iman, R. L. and Davenport, J. M. (1980). Approximations of the critical region "
    "of the Friedman statistic. Communications in Statistics: Theory and Methods, 9(6), 571–595.",
    "Nadeau and Bengio, 2003": "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. "
    "Machine Learning, 52(3), 239–281.",
    "Nemenyi, 1963": "Nemenyi, P. B. (1963). Distribution-free multiple comparisons. PhD thesis, Princeton University.",
    "Wilcoxon, 1945": "Wilcoxon, F. (1945). Individual comparisons by ranking methods. Biometrics Bulletin, 1(6), 80–83.",
    "Zhou, 2016": "Zhou, Z.-H. (2016). Machine Learning (in Chinese). Tsinghua University Press.",
}
_DETAILS = {
    "wilcoxon": " (Wilcoxon, 1945; Benavoli et al., 2016), with zero differences dropped; p-values are exact, "
    "given the ties, for up to 100 differences, and use the normal approximation above that",
    "nemenyi": " (Nemenyi, 1963)",
    "bayesian": " (Benavoli et al., 2017)",
    "bayesian_t": " (Benavoli et al., 2017)",
    "fold_t": ", which is foldwise's own, more cautious form of the corrected t test (Nadeau and Bengio, 2003)",
    "corrected_t": " (Nadeau and Bengio, 2003)",
    "5x2cv_t": " (Dietterich, 1998)",
    "5x2cv_t_zhou": " (Dietterich, 1998; Zhou, 2016)",
    "5x2cv_f": " (Alpaydin, 1999)",
}


def methods_of(grid: ScoreGrid, posthoc: Posthoc, omnibus: TestResult | None, pairs: int) -> str:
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
    sentences.append(f"{scope} by {posthoc.phrase}{_DETAILS.get(posthoc.name, '')}.")
    if posthoc.widening and posthoc.widening > 1:
        sentences.append(
            f"Its standard error was multiplied by {posthoc.widening:.2f}, to match the model whose ranks varied most."
        )
    if posthoc.is_bayesian:
        sentences.append(f"Differences within ±{posthoc.rope:g} counted as practically equivalent.")
    if pairs > 1 and posthoc.name not in SELF_ADJUSTING:
        sentences.append(f"The {pairs:,} p-values were adjusted by the step-down method (Holm, 1979).")
    level = 1 - posthoc.confidence
    sentences.append(f"Tests were two-sided at the {level:.10g} level, and computed with foldwise {VERSION}.")
    return _with_references(sentences)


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


def _with_references(sentences: Sequence[str]) -> str:
    paragraph = " ".join(sentences)
    return (
        "\n".join([paragraph, "", *(entry for key, entry in _REFERENCES.items() if key in paragraph)]) + "\n"
    )
