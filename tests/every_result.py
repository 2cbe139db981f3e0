"""One result of every kind, with labels that try to be markup wherever a user can put one."""

import itertools

import numpy as np
import polars as pl
from scipy.special import expit

import trueerror as te
from trueerror.cli.main import run

URDU, CHINESE = "بیمار مریض", "健康的人"
SCRIPT = '"><script>window.ran=1</script><img src=x>'
TEX = r"$\frac{a}{$ & 5% \input{x} #1_^~"
MARKDOWN = "[a](b) *c* `d` |e| @team"
FORMULA = "=SUM(1;+2)"
ESCAPE = "\x1b[31mred\u202e\n\ufffe"
LABELS = [URDU, CHINESE, SCRIPT, TEX, MARKDOWN, FORMULA, ESCAPE]


def risks(rows=400, models=("old", "new"), seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.35).astype(int)
    return truth, {
        name: expit(rng.normal(size=rows) + (1 + i / 2) * truth - 1) for i, name in enumerate(models)
    }


def _hostile_classes():
    rng = np.random.default_rng(1)
    truth = rng.integers(0, len(LABELS), 500)
    score = np.exp(rng.normal(size=(500, len(LABELS))) + 2 * np.eye(len(LABELS))[truth])
    data = {SCRIPT: [LABELS[i] for i in truth], MARKDOWN: rng.choice(LABELS, 500, p=[0.02] + [0.98 / 6] * 6)}
    return te.evaluate(
        SCRIPT,
        y_score=score / score.sum(1, keepdims=True),
        classes=LABELS,
        by=MARKDOWN,
        data=pl.DataFrame(data),
    )


def _from_command(folder, *arguments):
    assert run([*map(str, arguments), "--out", str(folder / "made.json")]) == 0
    return te.load(folder / "made.json")


def _gate(folder):
    pl.DataFrame({"old": [0, 1] * 30, "new": [1] * 60}).write_csv(folder / "marks.csv")
    return _from_command(folder, "compare", folder / "marks.csv", "--grade", "*", "--require", "better")


def _arena():
    rng = np.random.default_rng(3)
    left = rng.integers(0, len(LABELS), 600)
    right = (left + rng.integers(1, len(LABELS), 600)) % len(LABELS)
    winner = np.where(rng.random(600) < expit((right - left) / 2), "left", "right")
    models = np.array(LABELS)
    return te.arena(models[left], models[right], winner, groups={SCRIPT: np.arange(600) // 10})


def _of_models():
    from sklearn.naive_bayes import GaussianNB
    from sklearn.tree import DecisionTreeClassifier

    truth, scores = risks(200)
    table, tree = np.column_stack(list(scores.values())), DecisionTreeClassifier(max_depth=2, random_state=0)
    models, options = {SCRIPT: tree, URDU: GaussianNB()}, {"cv": 3, "metrics": "roc_auc"}
    grid = {"max_depth": [1, 3, None], "ccp_alpha": [1e-4, 1e-2]}
    return {
        "split": te.split(pl.DataFrame({"a": scores["old"], "y": truth}), target="y"),
        "split_check": te.check_split(range(150), range(140, 200), data=table, target=truth),
        "cross_validation": te.cross_validate(models, table, truth, **options),
        "tuning": te.tune(tree, grid, table, truth, **options),
        "diagnosis": te.diagnose(tree, table, truth, **options),
        "selection": te.select(models, table, truth, **options),
    }


def _of_tracking(folder):
    truth, scores = risks(2000)
    for name, score in scores.items():
        te.evaluate(truth, y_score=score, ledger=folder / "looks.db")
        pl.DataFrame({"id": range(2000), "prediction": 1 * (score > 0.5)}).write_csv(folder / f"{name}.csv")
    pl.DataFrame({"id": range(2000), "label": truth}).write_csv(folder / "solution.csv")
    _from_command(folder, "contest", "create", folder / "race.db", folder / "solution.csv", "--metric", "f1")
    for name, team in zip(scores, (CHINESE, "<b>bold</b>"), strict=True):
        _from_command(folder, "contest", "submit", folder / "race.db", folder / f"{name}.csv", "--team", team)
    test = te.evaluate(truth[:600], y_score=scores["new"][:600], metrics="roc_auc")
    later = np.where(np.arange(2000) > 1400, scores["new"][::-1], scores["new"])
    return {
        "ledger": _from_command(folder, "ledger", folder / "looks.db"),
        "contest": _from_command(folder, "contest", "close", folder / "race.db"),
        "monitor": te.monitor(truth[600:], y_score=later[600:], against=test, window=100),
    }


def every_result(folder):
    rng = np.random.default_rng(2)
    truth, scores = risks()
    site, patient = list(itertools.islice(itertools.cycle("ABC"), 400)), np.arange(400) // 2
    actual = rng.normal(size=300)
    return {
        "evaluation": te.evaluate(
            truth, y_score=scores["new"], groups=patient, by=site, costs={"fn": 5, "fp": 1}
        ),
        "classes": _hostile_classes(),
        "regression": te.evaluate(actual, actual + rng.normal(size=300)),
        "text": te.evaluate(
            ["a private sentence of some length"] * 40, ["a private sentence of length"] * 40, task="text"
        ),
        "graded": te.evaluate(grades=truth),
        "pair": te.compare(truth, y_score=scores, by=site, margin=0.01),
        "many": te.compare(truth, y_score=risks(models=LABELS)[1], metrics=["roc_auc", "brier"]),
        "threshold": te.choose_threshold(truth, scores["new"], costs={"fn": 5, "fp": 1}),
        "ranking": te.rank({name: rng.normal(i, 1, 12) for i, name in enumerate(LABELS[:4])}),
        "arena": _arena(),
        "slices": te.find_slices(
            grades=rng.random(400) < np.where(np.arange(400) % 7, 0.95, 0.3),
            features={SCRIPT: np.resize(LABELS[::-1], 400)},
        ),
        "plan": te.plan(score=0.9, gap=0.02),
        "gate": _gate(folder),
        "interval": _from_command(folder, "interval", "12/40"),
        **_of_models(),
        **_of_tracking(folder),
    }
