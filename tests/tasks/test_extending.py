"""A task, a design and a metric that is not a sum, each defined here alone, get all that the built-in ones do."""

import ast
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

import trueerror as te
from tests.tasks import test_catalog as catalogue
from trueerror.data.designs import DESIGNS
from trueerror.data.fingerprint import Hashes, text_word
from trueerror.data.rows import Rows, Schema
from trueerror.io.column import Column
from trueerror.scoring.estimators import Bootstrap, Sums
from trueerror.scoring.metric import Metric, Rule, proportion
from trueerror.scoring.tally import summed
from trueerror.scoring.task import Baseline, Outputs, Task
from trueerror.stats.bins import Bins
from trueerror.stats.design import Design
from trueerror.stats.intervals.rules import BoundedMean
from trueerror.stats.means import Mean, mean_of
from trueerror.tasks.registry import TASKS


def _worst_tag(rows, weights):
    return np.average(rows.truth == rows.pred, axis=0, weights=weights).min()


def _tags(name, rule):
    return Metric(name=name, title=name, meaning="About tags.", needs="tags", rule=rule)


class Matrix(Column):
    def missing(self, labels=frozenset()):
        return None


class Tags(Task):
    """Each row has any of a few tags. Its `accuracy` shares a name with that of classes."""

    name = "tags"
    names = ("tags",)
    metrics = (
        _tags(
            "accuracy",
            proportion(
                summed(lambda r: Mean((r.truth == r.pred).all(1))), lambda n: n.amount, lambda n: n.rows
            ),
        ),
        _tags(
            "right_tags",
            Rule(Sums(summed(lambda r: Mean((r.truth == r.pred).mean(1))), mean_of, BoundedMean())),
        ),
        _tags("worst_tag", Rule(Bootstrap.of(_worst_tag))),
    )

    def recognises(self, request, table):
        return np.ndim(request.y_true) == 2

    def columns(self, request, table):
        outputs = {
            name: replace(own, y_pred=Matrix("y_pred", own.y_pred, False))
            for name, own in request.outputs.items()
        }
        return replace(request, y_true=Matrix("y_true", request.y_true, False), outputs=outputs)

    def rows(self, request, roles, findings):
        return Outputs(
            {n: Rows(Schema("tags"), roles.truth.values, m.pred.values) for n, m in roles.models.items()}
        )

    def truth_hashes(self, truth):
        return Hashes(_hashed(truth.values))

    def default_metrics(self, setting, method):
        return ["right_tags", "accuracy"]

    def baselines(self, measure, seen, setting):
        return [Baseline("no tags", lambda rows: replace(rows, pred=np.zeros_like(rows.truth)))]

    def output_hashes(self, rows):
        return map(_hashed, (rows.truth, rows.pred))


def _hashed(matrix):
    return np.array([text_word(str(row)) for row in matrix.tolist()], np.uint64)


@dataclass(frozen=True)
class Inflated(Design):
    """Rows or groups that are worth a quarter of their number."""

    def spread(self, totals, formula):
        return _times_four(super().spread(totals, formula))

    def paired_spread(self, totals, formula, first, second):
        return _times_four(super().paired_spread(totals, formula, first, second))


def _times_four(spread):
    return spread._replace(variance=4 * spread.variance)


def _inflated(roles, groups, findings):
    if groups is None:
        return Inflated()
    return Inflated(Bins(groups.codes.size, groups.codes, groups.count), Bins(groups.count))


TAGS, NUMBERS = ("tags", "y_pred"), ("regression", "y_pred")
REFERENCES = {
    "accuracy": sk.accuracy_score,
    "right_tags": lambda y, p, sample_weight: 1 - sk.hamming_loss(y, p, sample_weight=sample_weight),
}
NOT_A_SUM = {
    "worst_tag": lambda y, p, sample_weight: min(
        sk.accuracy_score(y[:, i], p[:, i], sample_weight=sample_weight) for i in range(3)
    )
}
usual_columns = catalogue.columns


def columns(kind, design=(), seed=0, size=160):
    if kind != TAGS:
        return usual_columns(kind, design, seed, size)
    rng = np.random.default_rng(seed)
    truth = rng.random((size, 3)) < 0.4
    found = {"y_true": truth * 1, "y_pred": (truth ^ (rng.random((size, 3)) < 0.15)) * 1}
    return usual_columns(NUMBERS, design, seed, size) | found


@pytest.fixture(params=["task", "design", "metric"])
def toy(request, monkeypatch):
    """The kind of case on which the toy is tried, with the toy in its registry."""
    monkeypatch.setattr(catalogue, "columns", columns)
    monkeypatch.setattr("trueerror.stats.intervals.bootstrap.resample_count", lambda _: 40)
    monkeypatch.setitem(catalogue.REFERENCES, TAGS, NOT_A_SUM if request.param == "metric" else REFERENCES)
    registry, entry = (DESIGNS, _inflated) if request.param == "design" else (TASKS, Tags())
    registry.append(entry)
    yield NUMBERS if request.param == "design" else TAGS
    registry.remove(entry)


@pytest.mark.parametrize("design", [(), ("groups", "sample_weight")], ids=["plain", "grouped"])
def test_it_passes_the_catalogues_invariance_tests(toy, design, monkeypatch):
    catalogue.test_agrees_with_its_reference(toy, design)
    catalogue.test_a_slice_equals_its_rows_alone(toy, design, monkeypatch)
    catalogue.test_scaling_the_weights_changes_nothing(toy)
    catalogue.test_a_model_shows_no_difference_from_itself(toy, design)
    catalogue.test_a_difference_agrees_with_its_scores_and_its_test(toy, design)
    # A bootstrap's draws depend on the order of the rows, unless it draws groups.
    if design or "worst_tag" not in catalogue.REFERENCES[toy]:
        catalogue.test_row_order_and_block_size_change_nothing(toy, design, monkeypatch)


def test_it_works_with_groups_slices_compare_a_page_and_a_ledger(toy, tmp_path):
    data, ledger = columns(toy, ("groups",)), tmp_path / "looks.db"
    good = data.pop("y_pred")
    asked = {**data, **catalogue.options(toy), "by": np.arange(160) % 2, "ledger": ledger}
    race = te.compare(y_pred={"good": good, "poor": good[::-1]}, **asked)
    assert (
        race.difference("good", "poor").verdict
        == race.difference("good", "poor", slice="1").verdict
        == "better"
    )
    assert race["good"].verdict == "better"
    race.save(tmp_path / "race.html")
    assert "good beats poor" in (tmp_path / "race.html").read_text(encoding="utf-8")
    assert te.compare(y_pred={"good": good, "poor": good[::-1]}, **asked).settings["looks"] == 1
    again = te.evaluate(y_pred=np.roll(good, 1, axis=0), **asked)
    assert (again.settings["looks"], again.settings["models_tried"]) == (2, 3)


def test_a_design_decides_every_interval_and_gap():
    data = usual_columns(("binary", "y_score"), size=4000)
    models = {"a": data["y_score"], "b": data["y_score"][::-1] * 0.3 + 0.7 * data["y_score"]}

    def widths():
        race = te.compare(data["y_true"], y_score=models)
        return [line.high - line.low for line in (*race.estimates, *race.differences)]

    plain = widths()
    DESIGNS.append(_inflated)
    try:
        np.testing.assert_allclose(widths(), 2 * np.array(plain), rtol=0.06)
    finally:
        DESIGNS.remove(_inflated)


def _asks_which_task(node):
    """Such as `schema.task == "regression"`, or `if schema.classes`."""
    names = {name for task in TASKS for name in task.names}
    if isinstance(node, ast.Compare):
        words = {own.value for own in ast.walk(node) if isinstance(own, ast.Constant)}
        return "task" in ast.unparse(node.left) and bool(words & names)
    tests = (
        [node.test]
        if isinstance(node, ast.If | ast.IfExp)
        else node.values
        if isinstance(node, ast.BoolOp)
        else []
    )
    return any(ast.unparse(test).endswith("schema.classes") for test in tests)


def test_scoring_code_never_asks_which_task_it_is():
    assert _asks_which_task(ast.parse("a if not rows.schema.classes else b", mode="eval").body)
    assert _asks_which_task(ast.parse("schema.task in ('text', 'x')", mode="eval").body)
    source = Path(te.__file__).parent
    asking = [
        f"{path.relative_to(source)}:{node.lineno}"
        for package in ("api", "batches", "data", "ledger", "monitoring", "scoring", "stats")
        for path in (source / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if _asks_which_task(node)
    ]
    assert asking == []
