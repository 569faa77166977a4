"""Ways to split rows into training and test sets, and the splits themselves as data.

A scheme such as `KFold` is a recipe. It serves foldwise's `splits=` and scikit-learn's `cv=`, and its
`make` gives the `Splits` of one data set.

>>> len(fw.splits.KFold(5, repeats=2).make(100))
10
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
