"""Tables scored in parts give what they give in memory."""

import errno
import itertools
import os
import signal
import tempfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import trueerror as te
from trueerror.batches import engine
from trueerror.cli.main import run
from trueerror.io.formats import parts
from trueerror.io.spill import Spill

ROWS = 6000
BINARY = ["roc_auc", "average_precision", "log_loss", "brier", "accuracy", "precision", "f1", "mcc"]


def table():
    rng = np.random.default_rng(0)
    y, kind, amount = rng.random(ROWS) < 0.3, rng.integers(0, 3, ROWS), rng.normal(1e6, 3, ROWS)
    chances, names = softmax(rng.standard_normal((ROWS, 3)) + np.eye(3)[kind], axis=1), ["ant", "bee", "cat"]
    columns = {
        "y": y.astype(int),
        "a": 0.3 * y + 0.7 * rng.random(ROWS),
        "b": (0.2 * y + 0.8 * rng.random(ROWS)).round(2),
        "tied": np.full(ROWS, 0.5),
        "logit": 2.0 * y + rng.standard_normal(ROWS),
        "kind": np.array(names)[kind],
        **{f"p_{name}": column for name, column in zip(names, chances.T, strict=True)},
        "amount": amount,
        "guess": amount + rng.standard_normal(ROWS),
        "other": amount + 1.1 * rng.standard_normal(ROWS),
        "grade": rng.integers(1, 6, ROWS),
        "patient": [f"P{i}" for i in rng.integers(0, 700, ROWS)],
        "clinic": rng.choice(8, ROWS, p=[0.5, 0.3, 0.1, 0.05, 0.02, 0.01, 0.01, 0.01]),
        "site": rng.choice(["n", "s", "w", "tiny"], ROWS, p=[0.6, 0.3, 0.098, 0.002]),
        "w": rng.lognormal(0, 1, ROWS),
    }
    return pl.DataFrame(columns)


TABLE = table()


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    for name, value in {
        "LARGE_ROWS": 1000,
        "LARGE_BYTES": 10_000,
        "PART_ROWS": 1300,
        "PART_BYTES": 400_000,
        "_TOP_BYTES": 100_000,
    }.items():
        monkeypatch.setattr(parts, name, value)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    TABLE.write_parquet(file := tmp_path_factory.mktemp("large") / "rows.parquet")
    return file


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options, silence_logs=50) as cluster, distributed.Client(cluster) as own:
        yield own


def check_same(found, expected):
    assert found.data == expected.data
    assert sorted(f.code for f in found.findings) == sorted(f.code for f in expected.findings)
    for part in ("estimates", "baselines", "differences", "versus_baseline"):
        for ours, theirs in zip(getattr(found, part), getattr(expected, part), strict=True):
            assert (ours.model, ours.metric, ours.slice, ours.class_) == (
                theirs.model,
                theirs.metric,
                theirs.slice,
                theirs.class_,
            )
            assert ours.value == pytest.approx(theirs.value, rel=1e-10, abs=1e-10, nan_ok=True), theirs
            slack = np.nan_to_num(0.01 * (theirs.high - theirs.low), posinf=0) + 1e-12
            assert (ours.low, ours.high) == pytest.approx(
                (theirs.low, theirs.high), abs=slack, nan_ok=True
            ), theirs
    for ours, theirs in zip(found.estimates, expected.estimates, strict=True):
        assert (ours.rows, ours.units) == (theirs.rows, theirs.units)


DESIGNS = [
    {},
    {"by": "site"},
    {"groups": "patient", "by": "site"},
    {"groups": "clinic"},
    {"sample_weight": "w", "by": "site"},
    {"groups": "clinic", "sample_weight": "w", "by": "site"},
]
CALLS = {
    "binary": (te.compare, {"y_true": "y", "y_score": ["a", "b", "tied"], "metrics": BINARY}),
    "precision first": (
        te.evaluate,
        {"y_true": "y", "y_score": "logit", "metrics": ["average_precision", "brier"]},
    ),
    "multiclass": (te.evaluate, {"y_true": "kind", "y_score": "p_*"}),
    "pairs": (
        te.evaluate,
        {"y_true": "kind", "y_score": "p_*", "metrics": ["log_loss", "roc_auc_ovo", "top_k_accuracy"]},
    ),
    "regression": (
        te.compare,
        {"y_true": "amount", "y_pred": ["guess", "other"], "metrics": ["rmse", "mae", "r2", "mape"]},
    ),
    "graded": (te.evaluate, {"grades": "grade"}),
}


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: "+".join(design.values()) or "plain")
@pytest.mark.parametrize("call", CALLS)
def test_parts_give_what_memory_gives(call, design, path, monkeypatch):
    function, arguments = CALLS[call]
    monkeypatch.setattr(parts, "read_tables", None)
    check_same(function(data=path, **arguments, **design), function(data=TABLE, **arguments, **design))


@pytest.mark.parametrize("score", ["a", "b", "tied", "logit", "some ties"])
def test_one_plain_model(score, tmp_path):
    rows = TABLE.with_columns(pl.col("a").round(4).alias("some ties")).sort(score)
    rows.write_parquet(tmp_path / "rows.parquet")
    check_same(*(te.evaluate("y", y_score=score, data=data) for data in (tmp_path / "rows.parquet", rows)))


def test_sorted_csv_with_a_title_and_decimal_commas(tmp_path):
    rows = TABLE.with_columns(id=pl.format("visit {}", pl.int_range(ROWS))).sort("y", "a")
    (tmp_path / "rows.csv").write_text("Export\n\n" + rows.write_csv(separator=";").replace(".", ","))
    assert len(te.read(tmp_path / "rows.csv").parts) > 2
    arguments = {"y_true": "y", "y_score": "a", "groups": "patient", "ids": "id"}
    found, expected = (
        te.evaluate(data=tmp_path / "rows.csv", **arguments),
        te.evaluate(data=rows, **arguments),
    )
    check_same(found, expected)
    assert found.confusions == expected.confusions
    assert np.trapezoid(found.curves[0].tpr, found.curves[0].fpr) == pytest.approx(
        found["roc_auc"].value, abs=1e-3
    )


def test_any_part_may_show_the_decimal_mark(tmp_path):
    """In all parts but the last, every number looks like 1,234."""
    amounts = np.linspace(900, 0.5, ROWS).round(3)
    rows = pl.DataFrame({"y": amounts, "p": (amounts + 0.25).round(3), "note": ["x" * 200] * ROWS})
    text, file = rows.write_csv(separator=";", float_precision=3).replace(".", ","), tmp_path / "rows.csv"
    file.write_text(text)
    check_same(te.evaluate("y", "p", data=file), te.evaluate("y", "p", data=rows))
    file.write_text("".join(text.splitlines(keepends=True)[:-100]))
    with pytest.raises(te.InputError, match="--decimal"):
        te.evaluate("y", "p", data=file)


@pytest.mark.parametrize("last", ["extra", "007", 0.5])
@pytest.mark.parametrize("kind", [pl.Int64, pl.Float64])
def test_ids_that_are_whole_numbers_in_only_some_parts(last, kind, tmp_path):
    first = TABLE.head(-1).select("y", "a", id=pl.int_range(ROWS - 1).cast(kind))
    first.write_parquet(tmp_path / "1.parquet")
    TABLE.tail(1).select("y", "a", id=pl.lit(last)).write_parquet(tmp_path / "2.parquet")
    whole = {"y": TABLE["y"], "a": TABLE["a"], "id": [*range(ROWS - 1), last]}
    check_same(
        *(te.evaluate("y", y_score="a", ids="id", data=own) for own in (tmp_path / "*.parquet", whole))
    )


def test_a_part_may_have_no_weight_and_the_finding_is_the_same(tmp_path):
    place, file = pl.int_range(ROWS), tmp_path / "rows.parquet"
    rows = TABLE.select("y", a=pl.when(place % 100 > 0).then("a"), w=(place >= 2000) * pl.col("w"))
    rows.write_parquet(file)
    found, expected = (
        te.evaluate("y", y_score="a", sample_weight="w", missing="drop", data=data).findings[0]
        for data in (file, rows)
    )
    assert found.message.replace(f" of {file}", "") == expected.message
    assert "60 of 6,000 rows for a missing value in 'a', first row 1, and 1,980 of" in expected.message


def test_a_glob_of_parts_through_the_command(tmp_path, capsys):
    for place, part in enumerate(TABLE.iter_slices(1000)):
        part.write_csv(tmp_path / f"part-{place}.csv")
    flags = ["--truth", "y", "--score", "a", "--score", "b", "--groups", "patient", "--by", "site"]
    assert run(["compare", str(tmp_path / "part-*.csv"), *flags, "--out", str(tmp_path / "race.json")]) == 0
    check_same(
        te.load(tmp_path / "race.json"),
        te.compare("y", y_score=["a", "b"], data=TABLE, groups="patient", by="site"),
    )
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("name", "place"), [("rows.parquet", "row 5001 of"), ("rows.csv", "line 5002 of")])
def test_a_missing_value_is_named_by_its_place_in_the_whole_file(name, place, tmp_path):
    late = pl.int_range(ROWS) >= 5000
    rows = TABLE.with_columns(
        a=pl.when(late).then(None).otherwise("a"), w=pl.when(pl.col("b") < 0.1).then(0).otherwise("w")
    )
    (rows.write_csv if name.endswith("csv") else rows.write_parquet)(tmp_path / name)
    with pytest.raises(te.InputError, match=place):
        te.evaluate("y", y_score="a", data=tmp_path / name)
    arguments = {"y_true": "y", "y_score": "a", "sample_weight": "w", "missing": "drop"}
    found = te.evaluate(data=tmp_path / name, **arguments)
    check_same(found, te.evaluate(data=rows, **arguments))
    assert "1,000 of 6,000 rows" in str(found.findings)


def test_one_late_row_changes_the_classes_and_the_kind_of_scores(tmp_path):
    last = pl.int_range(ROWS) == ROWS - 1
    rows = TABLE.with_columns(
        kind2=pl.when(last).then(pl.lit("dog")).otherwise("kind"), a=pl.when(last).then(7).otherwise("a")
    )
    rows = rows.with_columns(
        copy=pl.col("b"), nearly=pl.when(pl.int_range(ROWS) == 4321).then(0.51).otherwise("b")
    )
    rows.write_parquet(tmp_path / "rows.parquet")
    for function, arguments in (
        (te.evaluate, {"y_true": "kind2", "y_pred": "kind"}),
        (te.evaluate, {"y_true": "y", "y_score": "a"}),
        (te.compare, {"y_true": "y", "y_score": ["b", "copy"]}),
        (te.compare, {"y_true": "y", "y_score": ["b", "nearly"]}),
    ):
        check_same(function(data=tmp_path / "rows.parquet", **arguments), function(data=rows, **arguments))


def test_a_totals_row_is_never_scored_and_a_blank_tail_is_no_fault(tmp_path):
    rows, file = TABLE.select("site", "amount", "guess", note=pl.lit("x" * 150)), tmp_path / "rows.csv"
    expected = te.evaluate("amount", "guess", data=rows).estimate()
    for label in ("Total", ""):
        file.write_text(rows.write_csv() + f"{label},{rows['amount'].sum()},{rows['guess'].sum()},\n")
        with pytest.raises(te.InputError, match="line 6002 of"):
            te.evaluate("amount", "guess", data=file)
        assert te.evaluate(
            "amount", "guess", data=te.read(file, totals="drop")
        ).estimate().value == pytest.approx(expected.value)
    file.write_text(rows.write_csv() + ",,,\n" * 300_000)
    assert te.evaluate("amount", "guess", data=te.read(file, encoding="cp1252")).estimate().rows == ROWS


def test_what_only_the_whole_table_shows(tmp_path):
    place, file = pl.int_range(ROWS), tmp_path / "rows.parquet"
    rows = TABLE.select(
        "y", "a", patient_id=place % 1500, share=pl.col("a").round(1).sort(), stars=pl.col("grade") / 2,
        shifted=(pl.col("grade") / 2).sort(), drawn=pl.when(place < 60).then(0.5).otherwise("y"),
    )  # fmt: skip
    rows.write_parquet(file)
    for arguments in (
        {"y_true": "y", "y_score": "a"},
        {"y_true": "share", "y_pred": "a"},
        {"y_true": "shifted", "y_pred": "stars", "task": "multiclass"},
        {"grades": "y", "ids": "patient_id"},
    ):
        found, expected = te.evaluate(data=file, **arguments), te.evaluate(data=rows, **arguments)
        check_same(
            replace(found, findings=tuple(f for f in found.findings if f.code != "read-whole")), expected
        )
    with pytest.raises(te.InputError, match="60 of 6,000 rows"):
        te.evaluate("drawn", "a", data=file)


def test_what_needs_all_the_rows_reads_them_and_says_so(path):
    found = te.evaluate("amount", "guess", data=path, metrics="median_ae")
    assert found.estimates == te.evaluate("amount", "guess", data=TABLE, metrics="median_ae").estimates
    assert "'median_ae' needs all the rows" in found.findings[-1].message


def test_a_dask_frame_on_threads(monkeypatch):
    monkeypatch.setattr("trueerror.batches.run.default_client", lambda: None)
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE.to_pandas(), npartitions=3)
    check_same(*(te.evaluate("y", y_score="a", by="site", data=data) for data in (frame, TABLE)))


def test_cells_with_line_breaks_are_never_cut_in_two(tmp_path):
    rows = TABLE.select("y", "a", note=pl.lit("one\n1,0.5,two\n" * 20))
    rows.write_csv(tmp_path / "rows.csv")
    assert (
        te.evaluate("y", y_score="a", data=tmp_path / "rows.csv")["auc"]
        == te.evaluate("y", y_score="a", data=rows)["auc"]
    )


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_no_temporary_file(fault, path, tmp_path, monkeypatch, capsys):
    files, append, temporary_file = [], Spill._append, tempfile.TemporaryFile
    calls = itertools.count()

    def failing(spill, data):
        if next(calls) == 5:
            raise fault
        return append(spill, data)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **how: files.append(temporary_file(**how)) or files[-1]
    )
    monkeypatch.setattr(Spill, "_append", failing)
    full = isinstance(fault, OSError)
    assert run(["evaluate", str(path), "--truth", "y", "--score", "a"]) == (2 if full else 130)
    assert ("No space left" in (printed := capsys.readouterr().err) and "TMPDIR" in printed) == full
    assert files
    assert all(file.closed for file in files)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("call", "design"), [("binary", 5), ("multiclass", 0), ("regression", 2)])
def test_a_cluster_gives_what_memory_gives(call, design, path, client):
    function, arguments = CALLS[call]
    arguments = {**arguments, **DESIGNS[design]}
    check_same(function(data=path, client=client, **arguments), function(data=TABLE, **arguments))


def test_a_dask_frame_with_and_without_a_client(client):
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE.to_pandas(), npartitions=3)
    arguments, frame = {"y_true": "y", "y_score": "a", "groups": "patient"}, frame.persist()
    for engine_choice in ({"client": client}, {}):
        check_same(
            te.evaluate(data=frame, **arguments, **engine_choice), te.evaluate(data=TABLE, **arguments)
        )


def test_the_command_reaches_a_scheduler_and_refuses_what_it_cannot_do(path, client, capsys):
    command = [
        "evaluate",
        str(path),
        "--truth",
        "amount",
        "--pred",
        "guess",
        "--scheduler",
        client.scheduler.address,
    ]
    assert run(command) == 0
    assert "beats the baseline" in capsys.readouterr().out
    assert run([*command, "--metric", "median_ae"]) == 2
    assert "on a cluster, because the metric 'median_ae'" in capsys.readouterr().err


def test_a_file_that_the_workers_cannot_see_is_named(client, tmp_path):
    TABLE.write_csv(file := tmp_path / "rows.csv")
    table = te.read(file)
    file.unlink()
    with pytest.raises(te.InputError, match=r"worker cannot find.*rows\.csv"):
        te.evaluate("y", y_score="a", data=table, client=client)


def test_no_column_of_rows_comes_back_from_a_cluster(tmp_path, client, monkeypatch):
    import cloudpickle

    monkeypatch.setattr(parts, "PART_ROWS", 150_000)
    rng = np.random.default_rng(0)
    pl.DataFrame({"y": rng.integers(0, 2, 600_000), "a": rng.random(600_000)}).write_parquet(
        tmp_path / "rows.parquet"
    )
    sizes, gather = [], client.gather

    def measured(futures):
        sizes.append(len(cloudpickle.dumps(found := gather(futures))))
        return found

    monkeypatch.setattr(client, "gather", measured)
    assert te.evaluate("y", y_score="a", data=tmp_path / "rows.parquet", client=client)["auc"].rows == 600_000
    assert 0 < sum(sizes) < 300_000


def test_cross_validation_through_joblib(client):
    import joblib
    from distributed import get_task_stream
    from sklearn.linear_model import LogisticRegression

    features, truth = TABLE.select("a", "b").to_numpy(), TABLE["y"].to_numpy()
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as stream:
        found = te.cross_validate(LogisticRegression(), features, truth, cv=4, n_jobs=2)
    assert stream.data
    assert found.estimates[0].value == pytest.approx(
        te.cross_validate(LogisticRegression(), features, truth, cv=4).estimates[0].value
    )


def test_a_worker_killed_in_mid_run_changes_nothing(path, client, monkeypatch):
    killed, keep = [], engine.Engine.keep

    def keep_and_kill(self, title, tasks, outputs):
        if title == "Ranking" and not killed:
            busiest = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
            killed.append(client.run(os.getpid)[busiest])
            os.kill(killed[0], signal.SIGKILL)
        return keep(self, title, tasks, outputs)

    monkeypatch.setattr(engine.Engine, "keep", keep_and_kill)
    arguments = {"y_true": "y", "y_score": ["a", "b"], "groups": "clinic", "metrics": BINARY[:3]}
    check_same(te.compare(data=path, client=client, **arguments), te.compare(data=TABLE, **arguments))
    assert killed


@pytest.mark.parametrize("design", [0, 5])
@pytest.mark.parametrize("rows", [170, 750])
def test_entries_that_travel_in_rounds_give_the_same_ranking(design, rows, path, monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", rows)
    monkeypatch.setattr(engine.Threads, "most_pieces", 3)
    arguments = {"y_true": "y", "y_score": "b", "metrics": BINARY[:2], **DESIGNS[design]}
    check_same(te.evaluate(data=path, **arguments), te.evaluate(data=TABLE, **arguments))


def test_a_shuffles_pieces_grow_about_as_the_parts_do(path, monkeypatch):
    monkeypatch.setattr(engine.Threads, "most_pieces", 4)
    made, keep = [], engine.Engine.keep
    monkeypatch.setattr(
        engine.Engine,
        "keep",
        lambda own, title, tasks, n: made.append(len(tasks) * n) or keep(own, title, tasks, n),
    )

    def pieces(count):
        made.clear()
        monkeypatch.setattr(parts, "PART_ROWS", -(-ROWS // count))
        te.evaluate("y", y_score="a", data=path, metrics="roc_auc")
        return sum(made)

    assert pieces(64) < 6 * pieces(16)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_what_makes_a_dask_frame_runs_once(on_cluster, request, tmp_path, monkeypatch):
    def predict(frame):
        with (tmp_path / "calls").open("a") as file:
            file.write(".")
        return frame.assign(p=frame["a"])

    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE["y", "a"].to_pandas(), npartitions=5)
    frame = frame.map_partitions(predict, meta={"y": int, "a": float, "p": float})
    monkeypatch.setattr("trueerror.batches.run.default_client", lambda: None)
    client = request.getfixturevalue("client") if on_cluster else None
    found = te.evaluate("y", y_score="p", data=frame.assign(p=frame["p"] / frame["p"].max()), client=client)
    assert (tmp_path / "calls").read_text() == "." * 5
    assert found["roc_auc"].value == pytest.approx(te.evaluate("y", y_score="a", data=TABLE)["roc_auc"].value)
