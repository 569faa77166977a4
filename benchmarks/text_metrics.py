"""The manual's WER, BLEU and nDCG, taken from its page so that what is tested is what is shown."""

import re
from pathlib import Path

import numpy as np

_PAGE = (Path(__file__).resolve().parents[1] / "docs" / "metrics.md").read_text(encoding="utf-8")
_defined = {}
exec(re.search(r"```python\n(from collections import Counter.*?)```", _PAGE, re.S)[1], _defined)
WER, BLEU, NDCG, ngrams = (_defined[name] for name in ("WER", "BLEU", "NDCG", "ngrams"))


def sentences(count, words=20, seed=0):
    """References, and two systems that drop or change 15% and 25% of their words."""
    rng = np.random.default_rng(seed)
    truth = [rng.zipf(1.3, rng.integers(words // 2, 3 * words // 2)) % 9_000 for _ in range(count)]

    def spoiled(sentence, share):
        changed = np.where(rng.random(len(sentence)) < share * 0.7, sentence + 1, sentence)
        return changed[rng.random(len(sentence)) > share * 0.3]

    versions = [truth, *([spoiled(sentence, share) for sentence in truth] for share in (0.15, 0.25))]
    return [[" ".join(f"w{word}" for word in sentence) for sentence in version] for version in versions]
