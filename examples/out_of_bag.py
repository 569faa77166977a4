"""A bootstrap sample misses each row with probability (1 − 1/n)ⁿ, which tends to 1/e = 36.8%."""

import numpy as np
from matplotlib.figure import Figure

import foldwise as fw

sizes = np.array([5, 10, 20, 50, 100, 300, 1000])
measured = np.array([fw.splits.Bootstrap(1000).make(rows).sizes[1].mean() / rows for rows in sizes])
exact = (1 - 1 / sizes) ** sizes
for rows, share, formula in zip(sizes, measured, exact, strict=True):
    print(f"{rows:5} rows: {share:.1%} out of bag; the formula gives {formula:.1%}")
# On very few rows the share is a little higher, since a sample that leaves nothing out is drawn again.
assert abs(measured[-1] - np.exp(-1)) < 0.002

axes = Figure(layout="constrained").add_subplot(xscale="log", xlabel="rows", ylabel="share out of bag")
axes.plot(sizes, exact, label="(1 − 1/n)ⁿ")
axes.plot(sizes, measured, "o", label="mean of 1,000 samples")
axes.axhline(np.exp(-1), color="grey", linestyle=":", label="1/e")
axes.legend()
axes.figure.savefig("out_of_bag.png")
