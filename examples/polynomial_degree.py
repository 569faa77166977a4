"""As a polynomial's degree rises, the training error only falls; the test error falls, and then rises."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import foldwise as fw

rng = np.random.default_rng(0)
x = np.r_[np.linspace(-1, 1, 16), rng.uniform(-1, 1, 1000)][:, None]
y = np.sin(np.pi * x[:, 0]) + rng.normal(0, 0.3, len(x))
model = make_pipeline(PolynomialFeatures(), LinearRegression())

curve = fw.complexity_curve(x, y, model, "degree", range(14), splits=[(range(16), range(16, len(x)))])
print(curve)
assert np.diff([estimate.value for estimate in curve.training]).max() < 1e-9
assert 3 <= curve.best <= 7 and curve.validation[-1].value > 1.2 * curve.validation[curve.best].value
curve.plot().savefig("polynomial_degree.png")
