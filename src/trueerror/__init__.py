"""How good is this model really, and is it better than that one?

Names load when first used, so that importing the package, or asking the command for help, is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trueerror.version import __version__

if TYPE_CHECKING:
    from trueerror.api.compare import compare
    from trueerror.api.evaluate import evaluate
    from trueerror.api.interval import interval
    from trueerror.api.plan import plan
    from trueerror.api.rank import rank
    from trueerror.api.thresholds import choose_threshold
    from trueerror.errors import InputError
    from trueerror.io.formats.read import read
    from trueerror.io.table import Table
    from trueerror.models.cross_validate import cross_validate
    from trueerror.models.diagnose import diagnose
    from trueerror.models.leakage.check_split import check_split
    from trueerror.models.select import select
    from trueerror.models.splitting.folds import Folds
    from trueerror.models.splitting.splits import split
    from trueerror.models.tune import tune
    from trueerror.monitoring.run import monitor
    from trueerror.results.arena import Arena
    from trueerror.results.base import Result
    from trueerror.results.comparison import Comparison
    from trueerror.results.decisions import Plan, Ranking, Threshold
    from trueerror.results.evaluation import Counts, Evaluation
    from trueerror.results.finding import Finding
    from trueerror.results.models import CrossValidation, Diagnosis, Selection, Tuning
    from trueerror.results.records import Difference, Estimate
    from trueerror.results.slices import SliceSearch
    from trueerror.results.splits import Split, SplitCheck
    from trueerror.results.storage import load
    from trueerror.results.tracking import Board, History, Monitoring
    from trueerror.search.run import find_slices
    from trueerror.votes.board import arena

_HOMES = {
    "Arena": "results.arena",
    "Board": "results.tracking",
    "Comparison": "results.comparison",
    "Counts": "results.evaluation",
    "CrossValidation": "results.models",
    "Diagnosis": "results.models",
    "Difference": "results.records",
    "Estimate": "results.records",
    "Evaluation": "results.evaluation",
    "Finding": "results.finding",
    "Folds": "models.splitting.folds",
    "History": "results.tracking",
    "InputError": "errors",
    "Monitoring": "results.tracking",
    "Plan": "results.decisions",
    "Ranking": "results.decisions",
    "Result": "results.base",
    "Selection": "results.models",
    "SliceSearch": "results.slices",
    "Split": "results.splits",
    "SplitCheck": "results.splits",
    "Table": "io.table",
    "Threshold": "results.decisions",
    "Tuning": "results.models",
    "arena": "votes.board",
    "check_split": "models.leakage.check_split",
    "choose_threshold": "api.thresholds",
    "compare": "api.compare",
    "cross_validate": "models.cross_validate",
    "diagnose": "models.diagnose",
    "evaluate": "api.evaluate",
    "find_slices": "search.run",
    "interval": "api.interval",
    "load": "results.storage",
    "monitor": "monitoring.run",
    "plan": "api.plan",
    "rank": "api.rank",
    "read": "io.formats.read",
    "select": "models.select",
    "split": "models.splitting.splits",
    "tune": "models.tune",
}

__all__ = [
    "Arena",
    "Board",
    "Comparison",
    "Counts",
    "CrossValidation",
    "Diagnosis",
    "Difference",
    "Estimate",
    "Evaluation",
    "Finding",
    "Folds",
    "History",
    "InputError",
    "Monitoring",
    "Plan",
    "Ranking",
    "Result",
    "Selection",
    "SliceSearch",
    "Split",
    "SplitCheck",
    "Table",
    "Threshold",
    "Tuning",
    "__version__",
    "arena",
    "check_split",
    "choose_threshold",
    "compare",
    "cross_validate",
    "diagnose",
    "evaluate",
    "find_slices",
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
