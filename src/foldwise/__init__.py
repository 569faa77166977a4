"""Which model is better, by how much, and how sure can I be?"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from foldwise import metrics as metrics
    from foldwise import splits as splits
    from foldwise import stats as stats
    from foldwise import theory as theory

# Names load on first use, so that `import foldwise` costs nothing.
_PACKAGES = ("metrics", "splits", "stats", "theory", "learners", "studies")
_HOMES = {
    "InputError": "core.errors",
    "Undefined": "core.estimate",
    "UndefinedWarning": "core.estimate",
    "Learner": "learners.learner",
    "compare": "studies.compare.verb",
    "select": "studies.select",
    "predict": "studies.select",
    "load": "studies.select",
    "run_experiment": "files.experiment",
    "rank": "studies.rank",
    "plan": "studies.plan",
    "cluster": "studies.unsupervised.cluster",
    "reduce": "studies.unsupervised.reduce",
    "topics": "studies.unsupervised.topics",
    "density": "studies.unsupervised.density",
    "semisupervised": "studies.few_labels",
    "active": "studies.few_labels",
    "online": "studies.online",
    "rollout": "studies.rollout",
    "diagnose": "studies.diagnose.verb",
    "bias_variance": "studies.diagnose.alone",
    "learning_curve": "studies.diagnose.alone",
    "complexity_curve": "studies.diagnose.alone",
    "regularisation_path": "studies.diagnose.alone",
    "epoch_curve": "studies.diagnose.alone",
    "convergence": "studies.diagnose.alone",
    "select_by_criteria": "studies.diagnose.alone",
}

if "ipykernel" in sys.modules:
    import_module("foldwise.report.notebook_progress").show_in_notebook()


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"foldwise.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"foldwise.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_PACKAGES, *_HOMES])
