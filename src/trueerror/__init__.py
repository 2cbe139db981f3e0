"""How good is this model really, and is it better than that one?

Names load when first used, so that importing the package, or asking the command for help, is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trueerror.version import __version__

if TYPE_CHECKING:
    from trueerror.data.read import read
    from trueerror.errors import InputError
    from trueerror.models.cross_validate import cross_validate
    from trueerror.models.diagnose import diagnose
    from trueerror.models.folds import Folds
    from trueerror.models.leaks import check_split
    from trueerror.models.select import select
    from trueerror.models.splits import split
    from trueerror.models.tune import tune
    from trueerror.results.comparison import Comparison
    from trueerror.results.evaluation import Evaluation
    from trueerror.results.finding import Finding
    from trueerror.results.records import Difference, Estimate
    from trueerror.results.storage import load
    from trueerror.scoring.compare import compare
    from trueerror.scoring.counts import interval
    from trueerror.scoring.evaluate import evaluate
    from trueerror.scoring.plan import plan
    from trueerror.scoring.rank import rank
    from trueerror.scoring.thresholds import choose_threshold
    from trueerror.tracking.monitor import monitor

_HOMES = {
    "Comparison": "results.comparison",
    "Difference": "results.records",
    "Estimate": "results.records",
    "Evaluation": "results.evaluation",
    "Finding": "results.finding",
    "Folds": "models.folds",
    "InputError": "errors",
    "check_split": "models.leaks",
    "choose_threshold": "scoring.thresholds",
    "compare": "scoring.compare",
    "cross_validate": "models.cross_validate",
    "diagnose": "models.diagnose",
    "evaluate": "scoring.evaluate",
    "interval": "scoring.counts",
    "load": "results.storage",
    "monitor": "tracking.monitor",
    "plan": "scoring.plan",
    "rank": "scoring.rank",
    "read": "data.read",
    "select": "models.select",
    "split": "models.splits",
    "tune": "models.tune",
}

__all__ = [
    "Comparison",
    "Difference",
    "Estimate",
    "Evaluation",
    "Finding",
    "Folds",
    "InputError",
    "__version__",
    "check_split",
    "choose_threshold",
    "compare",
    "cross_validate",
    "diagnose",
    "evaluate",
    "interval",
    "load",
    "monitor",
    "plan",
    "rank",
    "read",
    "select",
    "split",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trueerror' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"trueerror.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
