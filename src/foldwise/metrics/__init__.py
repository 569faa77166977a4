"""Every metric, as a function of the truth and the predictions. Its name also serves `metric=` and `--metric`.

`METRICS` holds them all by name. `custom` and `from_statistics` make your own.

>>> fw.metrics.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
0.75
"""

import lazy_loader

from foldwise.metrics.registry import METRICS

__getattr__, _, _others = lazy_loader.attach_stub(__name__, __file__)
__all__ = sorted([*_others, *METRICS])
globals().update(METRICS)


def __dir__() -> list[str]:
    return __all__
