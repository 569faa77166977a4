"""Tests and intervals on plain numbers. Nothing here fits a model.

Every test returns a `TestResult`. Which one fits depends on what is paired:

- rows of one test set: `mcnemar`, `delong`, `paired_t`, `permutation_test`
- folds of one data set: `fold_test`, `corrected_t`, `five_by_two_t`, `bayesian_t`
- data sets: `wilcoxon`, `sign_test`, `friedman`, `nemenyi`

>>> round(fw.stats.mcnemar(both_right=70, only_a=15, only_b=5, both_wrong=10).p, 4)
0.0414
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
