"""What every metric must do, by being in the catalogue."""

import re
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics as sk

import trueerror as te
from tests.tasks.classification import risk_references as risk
from trueerror.stats import layout
from trueerror.stats.ranking import plain_ranks
from trueerror.tasks.registry import TASKS, task_named

METRICS = [metric for task in TASKS for metric in task.metrics]
COSTS = {2: [[0, 1], [20, 0]], 4: [[0, 1, 2, 3], [4, 0, 1, 1], [9, 2, 0, 1], [1, 1, 7, 0.5]]}


def _cost(y, p, sample_weight, classes):
    return np.average(np.array(COSTS[classes])[y, p], weights=sample_weight)


def _adjusted_r2(y, p, sample_weight):
    return 1 - (1 - sk.r2_score(y, p, sample_weight=sample_weight)) * (len(y) - 1) / (len(y) - 4)


def _with(function, **fixed):
    return lambda y, p, sample_weight: function(y, p, sample_weight=sample_weight, **fixed)


def _rest(function):
    return lambda y, p, sample_weight: 1 - function(y, p, sample_weight=sample_weight)


def _average_precision(y, s, sample_weight):
    return sk.average_precision_score(np.eye(4)[y], s, sample_weight=sample_weight)


def _weighted_pairs(y, s, sample_weight):
    if sample_weight is None:
        return sk.roc_auc_score(y, s, multi_class="ovo", average="weighted")
    pairs = [(i, (y == a) | (y == b)) for a, b in combinations(range(4), 2) for i in (a, b)]
    aucs = [sk.roc_auc_score(y[m] == i, s[m, i], sample_weight=sample_weight[m]) for i, m in pairs]
    return np.average(aucs, weights=[sample_weight[m].sum() for _, m in pairs])


def _brier_skill(y, s, sample_weight):
    rates = np.bincount(y, sample_weight) / np.bincount(y, sample_weight).sum()
    constant = np.broadcast_to(rates if s.ndim == 2 else rates[1], s.shape)
    own, null = (sk.brier_score_loss(y, p, sample_weight=sample_weight) for p in (s, constant))
    return 1 - own / null


def _mean_of(loss):
    return lambda y, p, sample_weight: np.average(loss(y, p), weights=sample_weight)


def _pearson(y, p, sample_weight):
    (yy, yp), (_, pp) = np.cov(y, p, aweights=sample_weight)
    return yp / np.sqrt(yy * pp)


def _spearman(y, p, sample_weight):
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    return _pearson(*(np.sign(x[:, None] - x) @ weights for x in (y, p)), sample_weight)


_WHOLE_TABLE = {
    "accuracy": sk.accuracy_score,
    "error_rate": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    **{
        f"{average}_{name}": _with(function, average=average, zero_division=0)
        for average in ("macro", "micro", "weighted")
        for name, function in (
            ("precision", sk.precision_score),
            ("recall", sk.recall_score),
            ("f1", sk.f1_score),
            ("fbeta:beta=2", partial(sk.fbeta_score, beta=2)),
            ("jaccard", sk.jaccard_score),
        )
    },
}
# The reference for each metric, by task and by the output that it reads.
REFERENCES = {
    ("binary", "y_pred"): {
        **{
            name: _WHOLE_TABLE[name] for name in ("accuracy", "balanced_accuracy", "mcc", "kappa", "macro_f1")
        },
        "precision": sk.precision_score,
        "recall": sk.recall_score,
        "specificity": _with(sk.recall_score, pos_label=0),
        "fpr": _rest(_with(sk.recall_score, pos_label=0)),
        "fnr": _rest(sk.recall_score),
        "npv": _with(sk.precision_score, pos_label=0),
        "f1": sk.f1_score,
        "fbeta:beta=2": _with(sk.fbeta_score, beta=2),
        "jaccard": sk.jaccard_score,
        "cost": _with(_cost, classes=2),
        **risk.OF_TWO_LABELS,
    },
    ("binary", "y_score"): {
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
        "log_loss": sk.log_loss,
        "brier": sk.brier_score_loss,
        "d2_log_loss": sk.d2_log_loss_score,
        "d2_brier": _brier_skill,
        **risk.OF_PROBABILITIES,
        **risk.OF_TWO_SCORES,
    },
    ("multiclass", "y_pred"): {**_WHOLE_TABLE, **risk.OF_GRADES, "cost": _with(_cost, classes=4)},
    ("multiclass", "y_score"): {
        "roc_auc": _with(sk.roc_auc_score, multi_class="ovr"),
        "roc_auc:multi_class=ovo": lambda y, s, sample_weight: np.mean(
            [
                sk.roc_auc_score(
                    y[m] == i, s[m, i], sample_weight=None if sample_weight is None else sample_weight[m]
                )
                for i in range(4)
                for j in range(4)
                if i != j and (m := (y == i) | (y == j)).any()
            ]
        ),
        "roc_auc:average=weighted": _with(sk.roc_auc_score, multi_class="ovr", average="weighted"),
        "roc_auc:multi_class=ovo,average=weighted": _weighted_pairs,
        "average_precision": _average_precision,
        "log_loss": sk.log_loss,
        "brier": sk.brier_score_loss,
        "d2_log_loss": sk.d2_log_loss_score,
        "d2_brier": _brier_skill,
        **risk.OF_PROBABILITIES,
        "top_k_accuracy:k=2": sk.top_k_accuracy_score,
    },
    ("regression", "y_pred"): {
        "mae": sk.mean_absolute_error,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "r2": sk.r2_score,
        "adjusted_r2:features=3": _adjusted_r2,
        "mase:scale=2": lambda y, p, sample_weight: (
            sk.mean_absolute_error(y, p, sample_weight=sample_weight) / 2
        ),
        "mape": sk.mean_absolute_percentage_error,
        "median_ae": sk.median_absolute_error,
        "d2_absolute_error": sk.d2_absolute_error_score,
        "pinball:quantile=0.9": _with(sk.mean_pinball_loss, alpha=0.9),
        "smape": _mean_of(lambda y, p: 2 * abs(y - p) / (abs(y) + abs(p))),
        "wape": lambda y, p, sample_weight: (
            np.average(abs(y - p), weights=sample_weight) / np.average(abs(y), weights=sample_weight)
        ),
        "bias": _mean_of(lambda y, p: p - y),
        "msle": sk.mean_squared_log_error,
        "rmsle": sk.root_mean_squared_log_error,
        "poisson_deviance": sk.mean_poisson_deviance,
        "gamma_deviance": sk.mean_gamma_deviance,
        "explained_variance": sk.explained_variance_score,
        "pearson": _pearson,
        "spearman": _spearman,
    },
    ("graded", "grades"): {
        "mean:low=0,high=1": lambda _, g, sample_weight: np.average(g, weights=sample_weight)
    },
}
KINDS = list(REFERENCES)
DESIGNS = [(), ("groups",), ("sample_weight",), ("groups", "sample_weight")]
every_kind = pytest.mark.parametrize("kind", KINDS, ids="-".join)
every_design = pytest.mark.parametrize("design", DESIGNS, ids=lambda design: "+".join(design) or "plain")


def columns(kind, design=(), seed=0, size=160):
    (task, output), rng = kind, np.random.default_rng(seed)
    classes = {"binary": 2, "multiclass": 4}.get(task)
    if classes:
        y = rng.permutation(np.arange(size) % 5 % classes)
        score = softmax(rng.standard_normal((size, classes)) + 1.2 * np.eye(classes)[y], axis=1)
        # Two decimals give many ties.
        found = (
            score.argmax(1)
            if output == "y_pred"
            else score
            if classes > 2
            else score[:, 1].round(2).clip(0.01, 0.99)
        )
    else:
        y = rng.normal(10, 2, size)
        found = y + rng.standard_normal(size) if task == "regression" else rng.random(size)
    extras = {"groups": rng.integers(0, 12, size), "sample_weight": rng.lognormal(0, 0.7, size)}
    return {
        **({} if task == "graded" else {"y_true": y}),
        output: found,
        **{name: extras[name] for name in design},
    }


def options(kind):
    classes = {"binary": 2, "multiclass": 4}.get(kind[0]) if kind[1] == "y_pred" else None
    return {"metrics": list(REFERENCES[kind]), "costs": COSTS.get(classes)}


def numbers(result, slice=None):
    return np.array(
        [(e.value, e.low, e.high) for e in result.estimates if (e.slice, e.class_) == (slice, None)]
    )


def test_every_metric_has_a_reference_case():
    covered = {name.partition(":")[0] for references in REFERENCES.values() for name in references}
    # Text and the corpus scores of logs have their references in tests/text.
    elsewhere = {metric.name for metric in METRICS if metric.needs == "text"} | {
        "perplexity",
        "bits_per_byte",
        # These are tested in tests/tasks/graded.
        "pass@k",
        "pass^k",
        # It has no interval, and is tested in tests/tasks/regression.
        "max_error",
        # It depends on the groups, and is tested in tests/tasks/classification.
        "calibration_error",
    }
    elsewhere |= {
        m.name for task in ("multilabel", "retrieval", "spans") for m in task_named(task).metrics
    } - covered
    assert covered == {metric.name for metric in METRICS} - elsewhere


@every_kind
@every_design
def test_agrees_with_its_reference(kind, design):
    for seed in range(2):
        data = columns(kind, design, seed)
        result = te.evaluate(**data, **options(kind))
        for name, reference in REFERENCES[kind].items():
            expected = reference(data.get("y_true"), data[kind[1]], sample_weight=data.get("sample_weight"))
            assert result[name].value == pytest.approx(expected, rel=1e-10), name
            assert result[name].low < result[name].value < result[name].high, name


@every_kind
@every_design
def test_row_order_and_block_size_change_nothing(kind, design, monkeypatch):
    data = columns(kind, design)
    expected = numbers(te.evaluate(**data, **options(kind)))
    order = np.random.default_rng(1).permutation(160)
    monkeypatch.setattr(layout, "BLOCK_ROWS", 37)
    monkeypatch.setattr(plain_ranks, "STRETCH_ROWS", 11)
    shuffled = te.evaluate(**{name: column[order] for name, column in data.items()}, **options(kind))
    np.testing.assert_allclose(numbers(shuffled), expected, rtol=1e-8)


@pytest.mark.parametrize("kind", KINDS[:4], ids="-".join)
def test_renaming_the_labels_changes_nothing(kind):
    data = columns(kind, ("groups",))
    names = np.array(["zebra", "mole", "yak", "ant"][: 2 if kind[0] == "binary" else 4])
    renamed = {key: names[column] if key in ("y_true", "y_pred") else column for key, column in data.items()}
    positive = {"pos_label": "mole"} if kind[0] == "binary" else {}
    result = te.evaluate(**renamed, **options(kind), classes=list(names), **positive)
    np.testing.assert_allclose(numbers(result), numbers(te.evaluate(**data, **options(kind))), rtol=1e-9)


@every_kind
@every_design
def test_a_slice_equals_its_rows_alone(kind, design, monkeypatch):
    monkeypatch.setattr(plain_ranks, "STRETCH_ROWS", 70)
    data, part = columns(kind, design, size=300), np.random.default_rng(2).integers(0, 3, 300)
    result = te.evaluate(**data, **options(kind), by={"part": part}, level=0.9)
    for value in range(3):
        alone = te.evaluate(
            **{name: column[part == value] for name, column in data.items()}, **options(kind), level=0.9
        )
        np.testing.assert_allclose(numbers(result, {"part": str(value)}), numbers(alone), rtol=1e-8)


@every_kind
def test_scaling_the_weights_changes_nothing(kind):
    data = columns(kind, ("groups", "sample_weight"))
    scaled = {**data, "sample_weight": data["sample_weight"] * 1e-12}
    expected = numbers(te.evaluate(**data, **options(kind)))
    np.testing.assert_allclose(numbers(te.evaluate(**scaled, **options(kind))), expected, rtol=1e-8)


@every_kind
def test_groups_of_one_row_are_no_groups(kind):
    data = columns(kind)
    grouped = te.evaluate(**data, **options(kind), groups=np.arange(160))
    np.testing.assert_allclose(numbers(grouped), numbers(te.evaluate(**data, **options(kind))), rtol=1e-8)


@every_kind
@every_design
def test_a_model_shows_no_difference_from_itself(kind, design):
    data = columns(kind, design)
    output = data.pop(kind[1])
    race = te.compare(**data, **{kind[1]: {"a": output, "b": output.copy()}}, **options(kind))
    assert sum(gap.class_ is None for gap in race.differences) == len(REFERENCES[kind])
    for gap in race.differences:
        assert (gap.value, gap.p_value, gap.verdict) == (0, 1, "undecided"), gap.metric
        assert gap.low <= 0 <= gap.high
    assert "identical-predictions" in [finding.code for finding in race.findings]


@every_kind
def test_copying_rows_inside_their_groups_adds_no_evidence(kind):
    data, chosen = columns(kind, ("groups",)), options(kind)
    # Adjusted R² counts the rows by definition, and scores like the median have no variance by the jackknife.
    chosen["metrics"] = [
        name for name in chosen["metrics"] if not re.match("adjusted|median|ece|.*:(recall|spec)", name)
    ]
    copies = {name: np.repeat(column, 3, axis=0) for name, column in data.items()}

    def errors(rows):
        output = rows.pop(kind[1])
        other = columns(kind, seed=5)[kind[1]].repeat(len(output) // 160, axis=0)
        race = te.compare(**rows, **{kind[1]: {"a": output, "b": other}}, **chosen)
        return [(gap.value, gap.standard_error) for gap in race.differences]

    np.testing.assert_allclose(errors(copies), errors(data), rtol=1e-8)


@every_kind
@every_design
def test_a_difference_agrees_with_its_scores_and_its_test(kind, design):
    data, other = columns(kind, design, size=60), columns(kind, seed=9, size=60)[kind[1]]
    output = data.pop(kind[1])
    mixed = np.concatenate([other[:12], output[12:]])
    race = te.compare(**data, **{kind[1]: {"a": output, "b": mixed, "c": other}}, **options(kind))
    for gap in race.differences:
        assert gap.value == pytest.approx(
            np.subtract(
                *(race[own].estimate(gap.metric, class_=gap.class_).value for own in (gap.model, gap.versus))
            )
        )
        assert (gap.p_value < 0.05) == (gap.low > 0 or gap.high < 0), gap.metric
        assert gap.p_value <= gap.p_adjusted <= 1


@every_kind
@given(data=st.data())
def test_tiny_and_lopsided_test_sets_give_an_interval_in_range_or_a_reason(kind, data):
    rows = np.array(data.draw(st.lists(st.integers(0, 11), min_size=1, max_size=9)))
    chosen = {
        name: column[rows] for name, column in columns(kind, data.draw(st.sampled_from(DESIGNS))).items()
    }
    classes = {"classes": list(range(2 if kind[0] == "binary" else 4))} if kind in KINDS[:4] else {}
    result = te.evaluate(**chosen, **options(kind), **classes, task=kind[0], by=rows % 2)
    for line in (*result.estimates, *result.baselines):
        assert np.isnan(line.value) == bool(line.undefined_because)
        assert line.undefined_because or line.low <= line.value <= line.high
        if line.metric in ("accuracy", "f1", "roc_auc", "macro_f1") and not line.undefined_because:
            assert 0 <= line.low <= line.high <= 1
            assert line.low < line.high or line.method == "exact"
    assert "few-" in str(result)


@every_kind
def test_the_manual_gives_each_metrics_direction_and_interval(kind):
    page = "".join(
        (Path(__file__).parents[2] / f"docs/reference/{name}.md").read_text(encoding="utf-8")
        for name in ("metrics", "text", "llm")
    )
    lines = [
        line.split(" | ") for line in page.splitlines() if line.startswith("| `") and line.count(" |") == 6
    ]
    documented = {name: cells for cells in lines for name in re.findall(r"`(\w+(?::\w+)?)", cells[0])}
    documented = {name.partition(":")[0]: cells for name, cells in documented.items()} | documented
    result = te.evaluate(**columns(kind), **options(kind))
    shown = [info for info in result.metrics if info.name.partition(":")[0] in documented]
    assert shown
    for info in shown:
        _, _, _, better, interval, _ = (
            documented.get(info.name.partition("=")[0]) or documented[info.name.partition(":")[0]]
        )
        direction = "higher" if info.higher_is_better else "lower"
        assert better == (direction if info.ideal is None else f"near {info.ideal:g}"), info.name
        assert f"`{result[info.name].method}`" in interval, info.name
