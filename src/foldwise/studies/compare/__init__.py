"""Fixed models on the same rows: scores with intervals, paired differences, thresholds."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
