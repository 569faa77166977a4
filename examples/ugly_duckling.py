"""If every predicate counts alike, any two distinct things are equally similar."""

from itertools import combinations, product

import numpy as np

# Two features, white and large, tell four kinds of bird apart.
birds = {"swan": (1, 1), "cygnet": (0, 1), "white duck": (1, 0), "duckling": (0, 0)}
# A predicate, such as "white or not large", is the set of birds of which it is true.
predicates = np.array(list(product([False, True], repeat=len(birds))))

for (i, first), (j, second) in combinations(enumerate(birds), 2):
    features = np.equal(birds[first], birds[second]).sum()
    shared = (predicates[:, i] & predicates[:, j]).sum()
    print(
        f"{first:10} and {second:10} agree on {features} of 2 features, and share {shared} of 16 predicates"
    )
    assert shared == 2 ** (len(birds) - 2)
print("Similarity comes only from preferring some predicates, which is an assumption.")
