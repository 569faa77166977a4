"""foldwise learners"""

import json

from foldwise.cli import options
from foldwise.cli.output import Output, show

_TRAITS = ("probabilistic", "linear", "parametric", "online")

OPTIONS = {"Options": [options.JSON]}


def run(output: Output) -> None:
    """List the learners that select knows by name."""
    from foldwise.learners.catalogue import DEFAULTS, entries

    listing = {
        name: {
            "summary": entry.summary,
            "tasks": list(entry.makers),
            "default_for": [task for task in entry.makers if name in DEFAULTS.get(task, ())],
            "kind": "generative" if "generative" in entry.traits else "discriminative",
            **{trait: trait in entry.traits for trait in _TRAITS},
        }
        for name, entry in entries().items()
    }
    if output.as_json:
        show(json.dumps({"format": 1, "learners": listing}, indent=2))
        return
    width = max(map(len, listing)) + 2
    lines = []
    for name, entry in entries().items():
        tasks = ", ".join(f"{task}*" if name in DEFAULTS.get(task, ()) else task for task in entry.makers)
        lines += [f"{name:{width}}{entry.summary}", f"{'':{width}}  {tasks}: {', '.join(entry.traits)}"]
    show("\n".join(lines))
    show("\n* Used by default. ovo:NAME and ovr:NAME wrap a classifier one-vs-one and one-vs-rest.")
    show("An import path, such as lightgbm.LGBMClassifier, names any other estimator.")
