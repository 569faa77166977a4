"""Token accuracy flatters a tagger, since most tokens are O; span F1 shows what the context is worth."""

import numpy as np

import foldwise as fw

rng = np.random.default_rng(0)
sentences, tags = [], []
for _ in range(80):
    kind, cue = [("LOC", "in"), ("PER", "met")][rng.integers(2)]
    name = [f"Name{rng.integers(500)}" for _ in range(rng.integers(1, 3))]
    sentences.append(["last", "week", "we", cue, *name, "and", "it", "rained", "all", "day"])
    tags.append(["O"] * 4 + [f"B-{kind}"] + [f"I-{kind}"] * (len(name) - 1) + ["O"] * 5)

result = fw.select(sentences, tags, learners=["hmm", "crf"])
print(result)

hmm = result.standings.models["hmm"]
assert result.tied == ["crf"] and hmm["token_accuracy"].value > 0.85 and hmm["span_f1"].value < 0.7
print(result.predict([["we", "met", "Ada7", "and", "it", "rained"]]))
