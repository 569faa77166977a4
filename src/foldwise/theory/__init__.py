"""Information criteria, generalisation bounds and the bias-variance decomposition, on plain numbers.

>>> fw.theory.aic(log_likelihood=-120.0, parameters=4)
248.0
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
