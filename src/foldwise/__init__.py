"""Which model is better, by how much, and how sure can I be?

`compare` judges stored predictions, `select` tunes and compares learners, `rank` orders algorithms over
data sets, `plan` sizes a test set and `diagnose` explains a learner's errors. The packages `metrics`,
`splits`, `stats` and `theory` also work alone.

>>> import foldwise as fw
>>> y = [0, 1] * 20
>>> fw.compare(y, {"old": [0] * 40, "new": y}, metric="accuracy").best
'new'
"""

import sys

import lazy_loader

from foldwise.core.version import VERSION

__version__ = VERSION

# __init__.pyi lists the public names, for editors too. Each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "ipykernel" in sys.modules:
    from foldwise.report.notebook_progress import show_in_notebook

    show_in_notebook()
