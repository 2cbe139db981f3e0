"""A method's mean over runs."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import trueerror as te
from benchmarks.reference import reference_module

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
RUNS = {"A": "a*", "B": "b*"}


def seeds(rows=400, spread=0.2, names=("a1", "a2", "a3", "b1", "b2")):
    rng = np.random.default_rng(1)
    truth, hard = rng.integers(0, 2, rows), rng.standard_normal(rows)
    return truth, {
        name: expit((2 * truth - 1) * rng.normal(1, spread) + hard + 0.5 * rng.standard_normal(rows))
        for name in names
    }


def codes(result):
    return {finding.code for finding in result.findings}


def limits(line):
    return line.value, line.low, line.high


def test_a_gap_between_mean_grades_by_hand():
    # Runs differ only by a constant, so the rows cancel and the gap rests on the runs alone.
    base = np.random.default_rng(0).uniform(0.3, 0.6, 2000)
    grades = {"a1": base + 0.1, "a2": base + 0.2, "a3": base + 0.3, "fixed": base}
    race = te.compare(grades=grades, runs={"A": "a*"})
    gap, half = race.difference("A", "fixed"), 4.302653 * 0.1 / np.sqrt(3)
    assert limits(gap) == pytest.approx((0.2, 0.2 - half, 0.2 + half))
    assert gap.p_value == pytest.approx(0.0741799)
    assert (race.runs[0].sd, race.runs[0].limited_by) == (pytest.approx(0.1), "runs")
    assert {"few-runs", "single-run"} <= codes(race)
    assert "The runs limit" in race.summary


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "mae"])
@pytest.mark.parametrize("groups", [None, np.arange(400) // 5])
def test_gaps_agree_with_the_reference(metric, groups):
    if (reference := reference_module("dependence")) is None:
        pytest.skip("needs the outside test data")
    truth, scores = seeds()
    outputs = {name: 1 * (own > 0.5) if metric == "accuracy" else own for name, own in scores.items()}
    given = {"y_score" if metric == "roc_auc" else "y_pred": outputs}
    race, columns = te.compare(truth, **given, runs=RUNS, groups=groups, metrics=metric), [*outputs.values()]
    expected = reference.runs_gap(metric, truth, columns[:3], columns[3:], groups)
    assert limits(race.difference("A", "B")) == pytest.approx(expected, abs=1e-4)
    expected = reference.runs_interval(metric, truth, columns[:3], groups)
    assert limits(race["A"][metric]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("metric", ["macro_f1", "log_loss", "average_precision", "mcc"])
def test_a_slice_is_scored_as_its_rows_alone(metric):
    (truth, scores), weights, first = seeds(), np.arange(400) % 3 + 1, np.arange(400) % 2 == 0
    call = {"runs": RUNS, "metrics": metric}
    race = te.compare(truth, y_score=scores, by=first, sample_weight=weights, **call)
    some = {name: own[first] for name, own in scores.items()}
    alone = te.compare(truth[first], y_score=some, sample_weight=weights[first], **call)
    assert limits(race["A"].estimate(slice=True)) == pytest.approx(limits(alone["A"][metric]))
    assert limits(race.difference("A", "B", slice=True)) == pytest.approx(limits(alone.difference("A", "B")))
    singles = [
        te.evaluate(truth, y_score=scores[run], sample_weight=weights, metrics=metric) for run in ("b1", "b2")
    ]
    assert race["B"][metric].value == pytest.approx(np.mean([own[metric].value for own in singles]))


def test_scores_that_are_not_sums_allow_for_runs():
    truth, scores = seeds(150)

    def own(y_true, y_pred):
        return np.abs(y_true - y_pred).mean()

    metrics = {"own": {"function": own, "better": "lower"}, "mae": "mae", "median_ae": "median_ae"}
    race = te.compare(truth + 0.0, scores, runs=RUNS, metrics=[{"own": metrics["own"]}, "mae", "median_ae"])
    assert limits(race.difference("A", "B", "own")) == pytest.approx(
        limits(race.difference("A", "B", "mae")), abs=0.003
    )
    median = race.difference("A", "B", "median_ae")
    assert (
        median.standard_error**2
        >= sum(x.sd**2 / len(x.runs) for x in race.runs if x.metric == "median_ae") - 1e-12
    )


def test_steady_runs_on_few_rows_are_limited_by_the_rows():
    truth, scores = seeds(100, 0.0, [f"a{i}" for i in range(10)])
    result = te.evaluate(truth, y_score=scores, runs={"A": "a*"})
    assert "The rows limit the answer" in result.summary
    assert not codes(result) & {"few-runs", "single-run"}
    assert te.compare(truth, y_score=scores, runs={"A": "a*"})["A"].estimates == result.estimates


def test_a_run_counted_twice_is_reported():
    truth, scores = seeds()
    race = te.compare(truth, y_score=scores | {"a2": scores["a1"]}, runs=RUNS)
    assert "identical-predictions" in codes(race)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"runs": {"A": "c*"}}, "matches no run"),
        ({"runs": {"A": "a*", "B": ["a1", "b1"]}}, "a run of both"),
        ({"runs": {"b1": "a*"}}, "both a method"),
        ({"runs": {"A": [np.zeros(400)]}}, "names of the runs"),
        ({"runs": RUNS, "method": "delong"}, "does not allow for runs"),
        ({"runs": RUNS, "sites": np.arange(400) % 4}, "cannot go with sites="),
        ({"runs": RUNS, "time": np.arange(400)}, "cannot go with time="),
    ],
)
def test_refusals(arguments, words):
    truth, scores = seeds()
    with pytest.raises(te.InputError, match=words):
        te.compare(truth, y_score=scores, **arguments)


def test_one_method_has_no_gate_and_two_are_no_evaluation():
    truth, scores = seeds()
    with pytest.raises(te.InputError, match="use compare"):
        te.evaluate(truth, y_score=scores, runs=RUNS)
    with pytest.raises(te.InputError, match="A gate needs two"):
        te.compare(truth, y_score=scores, runs={"all": "*"}).require("better")


def test_a_gates_worst_case_favours_every_run_of_the_baseline():
    grades = {name: np.r_[np.full(20, np.nan), np.arange(80) % 2] for name in ("a1", "a2", "b1", "b2")}
    race = te.compare(grades=grades, runs=RUNS, baseline="A", missing="worst-case")
    assert race.incomplete.worst_case[0].value == pytest.approx(-0.2)


def test_a_plan_knows_that_rows_do_not_replace_runs():
    truth, scores = seeds()
    race = te.compare(truth, y_score=scores, runs=RUNS, metrics="roc_auc")
    between = sum(own.runs_variance for own in race.runs)
    assert te.plan(race, rows=10**8).gap > 2.8 * np.sqrt(between) > 0.01
    plan = te.plan(race, gap=0.01)
    assert plan.runs >= (2.8 / 0.01) ** 2 * sum(own.runs_variance * len(own.runs) for own in race.runs) / 1.05
    assert f"{plan.runs:,} runs of each method" in plan.summary


def test_saved_results_and_pages():
    truth, scores = seeds()
    race = te.compare(truth, y_score=scores, runs=RUNS, metrics=["roc_auc", "f1"])
    race.save("race.json")
    assert str(te.load("race.json")) == str(race)
    race.save("race.html")
    page = Path("race.html").read_text(encoding="utf-8")
    assert "mean over its runs (3 for A and 2 for B)" in page
    assert "Drawn from the run nearest the mean" in page


def test_columns_and_files_give_the_same_as_arrays(as_json, write):
    truth, scores = seeds()
    expected = te.compare(truth, y_score=scores, runs=RUNS, metrics="roc_auc").difference("B", "A")
    write("all.csv", id=range(400), y=truth, **scores)
    write("truth.csv", id=range(400), y=truth)
    for name, own in scores.items():
        write(f"{name}.csv", id=range(400), y=truth, p=own)
    files = " ".join(f"{name}.csv" for name in scores)
    for given in (
        "all.csv --score a* --score b* --runs A=a* --runs B=b*",
        "all.csv --truth-file truth.csv --id id --score a* --score b* --runs A=a[1-3] --runs B=b1,b2",
        f"{files} --id id --score p --runs A=a* --runs B=b*.csv",
    ):
        gap = as_json(f"compare {given} --truth y --metric roc_auc")["differences"][0]
        assert (gap["value"], gap["low"], gap["high"]) == pytest.approx(limits(expected))
    # Two runs of two classes are not one model's two classes.
    alone = as_json("evaluate all.csv --truth y --score b* --runs B=b* --metric roc_auc")
    assert alone["runs"][0]["runs"] == ["b1", "b2"]


def test_logs_are_runs(as_json):
    rng, means = np.random.default_rng(0), {}
    for run in ("old-1", "old-2", "new-1", "new-2", "new-3"):
        marks = rng.integers(0, 2, 40).tolist()
        fields = {"doc": {}, "filtered_resps": [], "filter": "none", "metrics": ["acc"]}
        lines = [
            json.dumps({"doc_id": i, "doc_hash": f"h{i}", "acc": x, **fields}) for i, x in enumerate(marks)
        ]
        Path("logs", run).mkdir(parents=True)
        Path("logs", run, "samples_sums_2030-01-02T03-04-05.000006.jsonl").write_text("\n".join(lines))
        means.setdefault(run[:3], []).append(np.mean(marks))
    for runs in ("old=old-* --runs new=new-*", "old=logs/old-* --runs new=logs/new-*"):
        gap = as_json(f"compare logs --runs {runs} --baseline old")["differences"][0]
        assert (gap["model"], gap["value"]) == (
            "new",
            pytest.approx(np.mean(means["new"]) - np.mean(means["old"])),
        )


def test_halves_of_one_methods_seeds_do_not_differ(shared):
    table, rng = (
        te.read(shared / "data" / "studies" / "ecg_multilabel_10_seeds.csv"),
        np.random.default_rng(0),
    )
    scores = {f"seed{i}": f"seed{i}_*" for i in range(1, 11)}
    for _ in range(5):
        names = rng.permutation(list(scores)).tolist()
        runs = {"A": names[:5], "B": names[5:]}
        race = te.compare("true_*", y_score=scores, data=table, runs=runs, metrics="average_precision")
        assert race.differences[0].verdict == "undecided"
    assert race.runs[0].values[0] == pytest.approx(0.94413, abs=1e-5)
