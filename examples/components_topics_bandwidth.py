"""Three sizes without a target, each chosen by what a model can say about values that it was not shown."""

import numpy as np

import foldwise as fw

rng = np.random.default_rng(0)

table = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 15)) + 0.5 * rng.normal(size=(200, 15))
components = fw.reduce(table, components=range(1, 9))
components.plot().savefig("components.png")

mixtures = rng.dirichlet(np.full(3, 0.3), 80) @ rng.dirichlet(np.full(50, 0.1), 3)
topics = fw.topics(rng.multinomial(60, mixtures), topics=range(1, 6))

two_humps = rng.normal(size=300) + 6 * rng.integers(2, size=300)
density = fw.density(two_humps, components=range(1, 5), splits=5)

print(components, topics, density, sep="\n\n")
assert (components.chosen["pca"], topics.chosen["lda"], density.chosen["gaussian_mixture"]) == (3, 3, 2)
