"""The names and sources of the methods, for a paragraph that a paper can use."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

# The name of a method is a chain of these, such as clustered_delong, logit and floor.
_METHODS = {
    "wilson": "Wilson's score method (Wilson, 1927)",
    "clopper_pearson": "the exact binomial method (Clopper and Pearson, 1934)",
    "clustered_delong": "the clustered variance of the AUC (Obuchowski, 1997)",
    "delong": "DeLong's method (DeLong et al., 1988)",
    "order_statistics": "order statistics",
    "mcnemar": "McNemar's test (McNemar, 1947) with the score interval (Tango, 1998)",
    "percentile_bootstrap": "the percentile bootstrap (Efron and Tibshirani, 1993)",
    "bca_bootstrap": "the BCa bootstrap (Efron and Tibshirani, 1993)",
    "threshold_bootstrap": "a bootstrap that chooses the threshold again in each replicate",
    "bootstrap": "the bootstrap (Efron and Tibshirani, 1993)",
    "swap": "the variance from swapping the two models' answers at random",
    "permutation": "a permutation test",
    "sign": "the sign test",
    "wilcoxon": "the signed-rank test (Wilcoxon, 1945)",
    "row_t": "the row t test, which is the variance over rows (Bayle et al., 2020) with foldwise's own "
    "allowance for training",
    "fold_t": "the fold t test, which is foldwise's own, more cautious form of the corrected t test "
    "(Nadeau and Bengio, 2003)",
    "corrected_t": "the corrected t test (Nadeau and Bengio, 2003)",
    "conservative_z": "the conservative Z test (Nadeau and Bengio, 2003)",
    "5x2cv_t_zhou": "the 5×2cv t test (Dietterich, 1998) in Zhou's form (Zhou, 2016)",
    "5x2cv_t": "the 5×2cv t test (Dietterich, 1998)",
    "5x2cv_f": "the 5×2cv F test (Alpaydin, 1999)",
    "bayesian_t": "the Bayesian correlated t test (Benavoli et al., 2017)",
    "cluster_robust_t": "a cluster-robust t test (MacKinnon and White, 1985)",
    "t": "Student's t",
}
_QUALIFIERS = {
    "chi2": "in its chi-squared form",
    "stratified": "within tasks",
    "crossed": "over runs and items (Obuchowski and Rockette, 1995) with Banerjee's critical value (Banerjee, 1961)",
    "logit": "on the logit scale",
    "effective_n": "on the effective sample size (Korn and Graubard, 1998)",
    "unseen_unit": "with foldwise's own allowance for one unseen unit",
    "floor": "with foldwise's own floor for a nearly perfect AUC",
}
_PART = re.compile("(?<![^_])(" + "|".join([*_METHODS, *_QUALIFIERS]) + ")(?![^_])")


def in_words(methods: Iterable[str | None]) -> str:
    """The methods that some estimates or tests name, each once and with its source."""
    phrases = []
    for method in dict.fromkeys(filter(None, methods)):
        parts = _PART.findall(method)
        name = next((_METHODS[part] for part in parts if part in _METHODS), method.replace("_", " "))
        phrases.append(" ".join([name, *(_QUALIFIERS[part] for part in parts if part in _QUALIFIERS)]))
    return ", or ".join(dict.fromkeys(phrases))


@cache
def _references() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))


def with_references(sentences: Sequence[str], latex: bool) -> str:
    """A paragraph, and then the works that it cites."""
    paragraph = " ".join(sentences)
    cited = [entry for citation, entry in _references().items() if citation in paragraph]
    if not latex:
        return "\n".join([paragraph, "", *cited]) + "\n"
    from foldwise.report.exports import latex_text

    return "\n\n".join(map(latex_text, [paragraph, *cited])) + "\n"
