"""pyproject.toml declares what the package imports, and no more."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
REQUIRED, DASK = SETTINGS["project"]["dependencies"], SETTINGS["project"]["optional-dependencies"]["dask"]


def imported():
    for path in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_each_dependency_is_imported_and_each_import_declared():
    # Only a cluster needs distributed, which the extra brings.
    modules = set(imported()) - sys.stdlib_module_names - {"trueerror", "distributed"}
    homes = packages_distributions()
    used = [{name.lower().replace("_", "-") for name in homes.get(module, [module])} for module in modules]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in REQUIRED}
    assert [names for names in used if not names & declared] == []
    assert declared - set().union(*used) == set()


def test_make_oldest_has_a_lower_bound_for_everything():
    assert [
        own for own in (*REQUIRED, *DASK, *SETTINGS["dependency-groups"]["test"]) if ">=" not in own
    ] == []
