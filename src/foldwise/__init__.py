"""Which model is better, by how much, and how sure can I be?"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldwise.core.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from foldwise import metrics as metrics
    from foldwise import splits as splits
    from foldwise import stats as stats
    from foldwise import theory as theory
    from foldwise.core.errors import InputError as InputError
    from foldwise.core.estimate import Undefined as Undefined
    from foldwise.core.estimate import UndefinedWarning as UndefinedWarning
    from foldwise.learners.learner import Learner as Learner
    from foldwise.studies.compare.verb import compare as compare
    from foldwise.studies.diagnose.standalone import bias_variance as bias_variance
    from foldwise.studies.diagnose.standalone import complexity_curve as complexity_curve
    from foldwise.studies.diagnose.standalone import convergence as convergence
    from foldwise.studies.diagnose.standalone import epoch_curve as epoch_curve
    from foldwise.studies.diagnose.standalone import learning_curve as learning_curve
    from foldwise.studies.diagnose.standalone import regularisation_path as regularisation_path
    from foldwise.studies.diagnose.standalone import select_by_criteria as select_by_criteria
    from foldwise.studies.diagnose.verb import diagnose as diagnose
    from foldwise.studies.few_labels import active as active
    from foldwise.studies.few_labels import semisupervised as semisupervised
    from foldwise.studies.online import online as online
    from foldwise.studies.plan import plan as plan
    from foldwise.studies.rank import rank as rank
    from foldwise.studies.rollout import rollout as rollout
    from foldwise.studies.select import load as load
    from foldwise.studies.select import predict as predict
    from foldwise.studies.select import select as select
    from foldwise.studies.select.from_file import run_experiment as run_experiment
    from foldwise.studies.unsupervised.cluster import cluster as cluster
    from foldwise.studies.unsupervised.density import density as density
    from foldwise.studies.unsupervised.reduce import reduce as reduce
    from foldwise.studies.unsupervised.topics import topics as topics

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
    "run_experiment": "studies.select.from_file",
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
    "bias_variance": "studies.diagnose.standalone",
    "learning_curve": "studies.diagnose.standalone",
    "complexity_curve": "studies.diagnose.standalone",
    "regularisation_path": "studies.diagnose.standalone",
    "epoch_curve": "studies.diagnose.standalone",
    "convergence": "studies.diagnose.standalone",
    "select_by_criteria": "studies.diagnose.standalone",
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
