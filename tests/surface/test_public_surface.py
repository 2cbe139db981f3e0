"""The public names, signatures, flags, JSON fields and codes, held to the list in released.txt.

A line of that list is a promise, and is never removed or changed. To add to the surface on purpose, run this
file, which prints the lines to append.
"""

import ast
import dataclasses
import inspect
import re
import typing
from pathlib import Path

import click

import trueerror as te
from trueerror import typing as aliases
from trueerror.cli.main import trueerror
from trueerror.results.base import Result
from trueerror.results.plain import saved_fields
from trueerror.results.storage import kinds
from trueerror.tasks.registry import TASKS

METRICS = [metric for task in TASKS for metric in task.metrics]
SHORTHANDS = [name for task in TASKS for name in task.shorthands]
RELEASED = Path(__file__).with_name("released.txt")
SOURCE = Path(te.__file__).parent
REFERENCE = [
    page.read_text(encoding="utf-8") for page in Path(__file__).parents[2].glob("docs/reference/*.md")
]


def parameters(name, function):
    yield name
    own = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(own, 1):
        default = "" if p.default is p.empty else f"={p.default!r}"
        yield f"{name}({p.name}{default})" + ("" if p.kind is p.KEYWORD_ONLY else f" at {place}")


def members(name, owner):
    """The methods and properties that this package's classes give it, less those that every result has."""
    for base in owner.__mro__:
        if not base.__module__.startswith("trueerror") or (base is Result and owner is not Result):
            continue
        fields = getattr(base, "__dataclass_fields__", ())
        for member, value in vars(base).items():
            added_by_scikit_learn = type(value).__module__.startswith("sklearn")
            if not member.startswith("_") and member not in fields and not added_by_scikit_learn:
                full = f"{name}.{member}"
                yield from parameters(full, value) if inspect.isfunction(value) else [full]


def python():
    for name in te.__all__:
        value = getattr(te, name)
        if inspect.isfunction(value) or value is te.Folds:
            yield from parameters(f"te.{name}", value)
        else:
            yield f"te.{name}"
        # A table promises only its names and its length.
        if inspect.isclass(value) and not issubclass(value, Result | te.Table):
            yield from members(f"te.{name}", value)
    yield from (f"trueerror.typing.{name}" for name in aliases.__annotations__ if not name.startswith("_"))
    yield from members("result", Result)
    for kind in kinds():
        yield from members(kind.kind, kind)
        unsaved = (f.name for f in dataclasses.fields(kind) if not f.metadata.get("saved", True))
        yield from (f"{kind.kind}.{name}" for name in unsaved if not name.startswith("_"))


def commands(group=trueerror, path="trueerror"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def flags():
    for path, command in commands():
        yield path
        for option in (p for p in command.params if isinstance(p, click.Option)):
            choices = " " + "|".join(option.type.choices) if isinstance(option.type, click.Choice) else ""
            yield f"{path} {option.opts[0]}{choices}{'...' if option.multiple else ''}"


def records_in(hint):
    if dataclasses.is_dataclass(hint):
        yield hint
    for part in typing.get_args(hint):
        yield from records_in(part)


def json_fields():
    """A record that several fields share is listed once, under the first of them."""
    waiting, seen = [("result", Result), *((kind.kind, kind) for kind in kinds())], {Result, *kinds()}
    for path, record in waiting:
        shared = saved_fields(Result) if record is not Result and issubclass(record, Result) else ()
        for name, hint in saved_fields(record).items():
            if name not in shared:
                yield f"json {path}.{name.removesuffix('_')}"
                waiting += [(f"{path}.{name}", inner) for inner in records_in(hint) if inner not in seen]
                seen |= set(records_in(hint))


def finding_codes():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Finding":
                code = node.args[0]
                for choice in (code.body, code.orelse) if isinstance(code, ast.IfExp) else (code,):
                    assert isinstance(choice, ast.Constant), f"{path}:{node.lineno} must spell its code out"
                    yield choice.value


def metric_names():
    for metric in METRICS:
        yield from (f"metric {name}" for name in (metric.name, *metric.aliases))
        yield from (f"metric {metric.name}:{option}" for option in metric.options)
    yield from (f"metric {name}" for name in SHORTHANDS)


def surface():
    codes = (f"finding {code}" for code in sorted(finding_codes()))
    return list(dict.fromkeys([*python(), *flags(), *json_fields(), *codes, *metric_names()]))


def released():
    return RELEASED.read_text(encoding="utf-8").splitlines()


def test_nothing_released_is_gone():
    today = set(surface())
    # A flag may gain choices at the end of its list.
    today |= {line[: bar.start()] for line in today for bar in re.finditer(r"\|", line)}
    assert [line for line in released() if line not in today] == []


def test_nothing_becomes_public_by_accident():
    promised = set(released())
    # A line in the catalogue is deliberate enough.
    assert [line for line in surface() if line not in promised and not line.startswith("metric ")] == []


def test_every_public_function_has_an_example():
    functions = [getattr(te, name) for name in te.__all__ if name not in ("__version__", "InputError")]
    # The example of a function shows the class that it returns.
    functions = [f for f in functions if not (inspect.isclass(f) and issubclass(f, Result | te.Table))]
    functions += [
        value
        for kind in kinds()
        for name, value in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_")
    ]
    assert {f.__qualname__ for f in functions if ">>> " not in (inspect.getdoc(f) or "")} == set()


def test_the_manual_names_only_flags_that_exist():
    in_use = {word.removesuffix("...") for line in flags() for word in line.split() if word.startswith("--")}
    named = {flag for page in REFERENCE for flag in re.findall(r"`(--[a-z][a-z-]*)", page)}
    assert named - in_use == {"--log", "--paired-bs"}  # of other tools


def test_the_manual_lists_every_finding_once():
    tables = (page.partition("## Findings")[2].partition("\n## ")[0] for page in REFERENCE)
    cells = re.findall(r"(?m)^\| (`.*?) \|", "".join(tables))
    assert sorted(code for cell in cells for code in re.findall(r"`(.*?)`", cell)) == sorted(
        set(finding_codes())
    )


def test_no_module_has_the_name_of_a_public_function():
    # Importing such a module would put it in the function's place.
    modules = {path.stem for path in SOURCE.iterdir()}
    assert not modules & set(te.__all__)


if __name__ == "__main__":
    known = set(released())
    print(*(line for line in surface() if line not in known), sep="\n")
