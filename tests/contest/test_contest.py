from functools import partialmethod
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import trueerror as te
from benchmarks.coverage.tracking import boosting, climbing
from trueerror.contest import rounds
from trueerror.contest.file import CONTEST, ContestFile
from trueerror.contest.solution import ContestSetup
from trueerror.data.arguments import as_table

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

ROWS = 400
IDS = np.array([f"r{i}" for i in range(ROWS)])
TRUTH = np.random.default_rng(1).integers(2, size=ROWS)
HIDDEN = np.arange(ROWS) % 2 == 1
PARTS = np.where(HIDDEN, "Private", "Public")


def guess(wrong, seed=0):
    return TRUTH ^ (np.random.default_rng(seed).random(ROWS) < wrong)


@pytest.fixture
def start(command, write):
    def call(options="--metric accuracy", **columns):
        write("solution.jsonl", **({"id": IDS, "y": TRUTH, "part": PARTS} | columns))
        code, _, err = command(f"contest create c.db solution.jsonl --truth y --hidden part {options}")
        assert code == 0, err

    return call


@pytest.fixture
def enter(as_json, write):
    """Submits the columns, with the rows in another order than the solution's."""

    def call(team, *flags, **columns):
        order = np.random.default_rng(len(team)).permutation(ROWS)
        write("entry.csv", id=IDS[order], **{name: np.asarray(c)[order] for name, c in columns.items()})
        return as_json("contest submit c.db entry.csv --team", team, *flags)

    return call


def line(board, team):
    return next(own for own in board["standings"] if own["team"] == team)


def parts_of(path):
    with CONTEST.transaction(path, "read") as db:
        return ContestFile(db).solution().rows


def test_the_board_shows_the_public_part_and_the_close_ranks_the_hidden_one(start, enter, as_json, command):
    start()
    entries = {"good": guess(0.05), "close": guess(0.06, 1), "poor": guess(0.4)}
    for team, pred in entries.items():
        shown = line(enter(team, p=pred), team)
        assert shown["public"]["value"] == pytest.approx(np.mean((pred == TRUTH)[~HIDDEN]), abs=0.0051)
        assert (shown["hidden"], shown["best"]) == (None, None)
    final = as_json("contest close c.db --out final.json")
    for team, pred in entries.items():
        assert line(final, team)["hidden"]["value"] == pytest.approx(np.mean((pred == TRUTH)[HIDDEN]))
    assert {t: (line(final, t)["best"], line(final, t)["worst"]) for t in entries} == {
        "good": (1, 2), "close": (1, 2), "poor": (3, 3),
    }  # fmt: skip
    assert as_json("contest board c.db") == as_json("contest close c.db") == te.load("final.json").to_dict()
    assert "good 1-2" in command("contest board c.db")[1]
    code, _, err = command("contest submit c.db entry.csv --team late")
    assert (code, "closed" in err) == (2, True)


def test_nothing_shown_before_the_close_depends_on_the_hidden_labels(start, enter):
    boards = []
    for truth in (TRUTH, TRUTH ^ HIDDEN):
        Path("c.db").unlink(missing_ok=True)
        start(y=truth)
        boards.append([enter("a", p=guess(wrong)) for wrong in (0.4, 0.39, 0.1)])
        for board in boards[-1]:
            board["standings"][0].pop("time")
    assert boards[0] == boards[1]


def test_only_a_clear_improvement_moves_the_board(start, enter):
    start()
    first = guess(0.3)
    slightly = first.copy()
    slightly[np.flatnonzero((first != TRUTH) & ~HIDDEN)[:3]] ^= 1
    before, after = enter("a", p=first), enter("a", p=slightly)
    assert after["estimates"] == before["estimates"]
    assert (line(after, "a")["entry"], line(after, "a")["entries"]) == (1, 2)
    assert line(enter("a", p=guess(0.05)), "a")["entry"] == 3


@pytest.mark.parametrize("attack", [boosting, climbing])
def test_probing_inflates_a_plain_board_and_not_this_one(attack, rng):
    table = as_table({"id": IDS, "y": TRUTH, "part": PARTS})
    rounds.create("c.db", table, ContestSetup("accuracy", 200, "part"))

    def ladder(entry):
        return rounds.submit("c.db", "a", as_table({"id": IDS, "y": entry})).estimates[0].value

    assert attack(rng, lambda entry: np.mean((entry == TRUTH)[~HIDDEN]), ROWS, True, 80) > 0.63
    assert attack(rng, ladder, ROWS, False, 80) < 0.6


def test_a_team_can_pick_the_entry_that_counts(start, enter, as_json):
    start("--metric accuracy --limit 2")
    enter("a", p=guess(0.1))
    enter("a", p=guess(0.2))
    assert "costs no attempt" in enter("A", "--final", p=guess(0.2))["summary"]
    (own,) = as_json("contest close c.db")["standings"]
    assert (own["entry"], own["entries"], own["best"], own["worst"]) == (2, 2, 1, 1)
    assert own["hidden"]["value"] == pytest.approx(np.mean((guess(0.2) == TRUTH)[HIDDEN]))


@pytest.mark.parametrize(("metric", "output"), [("accuracy", TRUTH), ("auc", np.arange(ROWS) / ROWS)])
def test_an_entry_is_known_again_however_polars_stores_it(start, enter, monkeypatch, metric, output):
    start(f"--metric {metric}")
    enter("a", p=output)
    monkeypatch.setattr(
        pl.DataFrame, "write_parquet", partialmethod(pl.DataFrame.write_parquet, compression="lz4")
    )
    assert "costs no attempt" in enter("a", p=output)["summary"]


@pytest.mark.parametrize(("flags", "code"), [("--hidden 0.05", "few-rows"), ("--groups site", "few-groups")])
def test_small_parts_get_one_warning(as_json, write, flags, code):
    write("s.csv", id=IDS, y=TRUTH, site=np.arange(ROWS) // 20)
    made = as_json(f"contest create c.db s.csv --truth y --metric f1 {flags}")
    assert [finding["code"] for finding in made["findings"]] == [code]


def test_the_limit_holds_however_the_name_is_typed(start, enter, command, write):
    start("--metric accuracy --limit 2")
    enter("Blue Team", p=guess(0.1))
    enter(" blue  team", p=guess(0.2))
    write("third.csv", id=IDS, p=guess(0.3))
    code, _, err = command("contest submit c.db third.csv --team", "BLUE TEAM")
    assert (code, "limit of 2" in err) == (2, True)


WITH_GAP = np.where(np.arange(ROWS) == 1, np.nan, TRUTH)


@pytest.mark.parametrize(
    ("metric", "columns", "reason"),
    [
        ("accuracy", {"id": IDS[1:], "p": TRUTH[1:]}, "lacks 1 of the 400 ids"),
        ("accuracy", {"id": [*IDS, "x"], "p": [*TRUTH, 0]}, "not in the contest: 'x'"),
        ("accuracy", {"id": [*IDS[:-1], "r0"], "p": TRUTH}, "repeats ids"),
        ("accuracy", {"key": IDS, "p": TRUTH}, "no column 'id'"),
        ("accuracy", {"id": IDS, "p": WITH_GAP}, "no value in 1 of 400"),
        ("accuracy", {"id": IDS, "p": TRUTH + 1}, "not one of the contest's classes"),
        ("accuracy", {"id": IDS, "p": np.linspace(0, 1, ROWS)}, "pass them as scores"),
        ("accuracy", {"id": IDS, "a": TRUTH, "b": TRUTH}, "Cannot tell which column"),
        ("precision", {"id": IDS, "p": 0 * TRUTH}, "undefined"),
        ("log_loss", {"id": IDS, "p": np.where(np.arange(ROWS) == 1, 7.0, 0.5)}, "needs probabilities"),
        ("rmse", {"id": IDS, "p": ["0.5", "many", *["0.25"] * (ROWS - 2)]}, "'many'"),
    ],
)
def test_a_bad_entry_is_refused_with_its_reason_and_costs_no_attempt(
    start, command, write, metric, columns, reason
):
    start(f"--metric {metric} --limit 1")
    before = Path("c.db").read_bytes()
    code, out, err = command("contest submit c.db --team a", write("bad.csv", **columns))
    assert (code, out) == (2, "")
    assert reason in err
    assert "costs no attempt" in err
    assert Path("c.db").read_bytes() == before


def final_score(as_json):
    return as_json("contest close c.db")["standings"][0]["hidden"]["value"]


def test_scores_of_a_named_class(start, enter, as_json, rng):
    score = rng.normal(1 - TRUTH)
    start("--metric auc --positive cat", y=np.array(["cat", "dog"])[TRUTH])
    enter("a", logit=score)
    enter("b", logit=rng.random(ROWS))
    assert final_score(as_json) == pytest.approx(metrics.roc_auc_score(1 - TRUTH[HIDDEN], score[HIDDEN]))


def test_class_scores_are_matched_by_name(start, enter, as_json, command, write, rng):
    truth, scores = rng.choice(list("abc"), ROWS), rng.dirichlet([2, 2, 2], ROWS)
    start("--metric log_loss", y=truth)
    write("unnamed.csv", id=IDS, x=scores[:, 0], y=scores[:, 1], z=scores[:, 2])
    assert "cannot be matched" in command("contest submit c.db unnamed.csv --team a")[2]
    enter("a", p_c=scores[:, 2], p_a=scores[:, 0], p_b=scores[:, 1])
    assert final_score(as_json) == pytest.approx(metrics.log_loss(truth[HIDDEN], scores[HIDDEN]))


def test_numbers_with_weights_where_lower_is_better(start, enter, as_json, rng):
    truth, weights = rng.normal(size=ROWS), rng.uniform(1, 3, ROWS)
    start("--metric mae --weight w", y=truth, w=weights)
    enter("far", p=truth + 2 * rng.normal(size=ROWS))
    enter("near", p=truth + 3 * rng.normal(size=ROWS))
    near = truth + rng.normal(size=ROWS)
    assert enter("near", p=near)["standings"][0]["team"] == "near"
    expected = metrics.mean_absolute_error(truth[HIDDEN], near[HIDDEN], sample_weight=weights[HIDDEN])
    assert final_score(as_json) == pytest.approx(expected)


def test_costs(start, enter, as_json):
    start("--metric cost --cost fn=5,fp=1")
    enter("a", p=(pred := guess(0.2)))
    assert final_score(as_json) == pytest.approx(np.mean((5 * (pred < TRUTH) + (pred > TRUTH))[HIDDEN]))


def test_grades(command, write, enter, as_json):
    write("items.csv", id=IDS, part=PARTS)
    assert command("contest create c.db items.csv --metric mean --hidden part")[0] == 0
    enter("a", mark=np.array(["fail", "pass"])[TRUTH])
    assert final_score(as_json) == pytest.approx(TRUTH[HIDDEN].mean())


@pytest.mark.parametrize("several", [False, True])
def test_text(start, enter, as_json, several):
    import sacrebleu

    streams = [[f"the cat number {i} sat on the mat" for i in range(ROWS)], ["a cat sat on a mat"] * ROWS]
    streams = streams if several else streams[:1]
    start("--metric bleu", y=[list(item) for item in zip(*streams, strict=True)] if several else streams[0])
    texts = np.array(
        [f"the cat number {i} sat on a mat" if i % 7 else "NA" if i % 2 else "" for i in range(ROWS)]
    )
    enter("a", text=["the dog"] * ROWS)
    assert line(enter("a", text=texts), "a")["entry"] == 2
    enter("b", text=["a mat sat on the cat"] * ROWS)
    expected = sacrebleu.corpus_bleu(texts[HIDDEN].tolist(), [stream[1::2] for stream in streams]).score
    assert final_score(as_json) == pytest.approx(expected)


def test_files_with_a_text_on_each_line(command, as_json):
    files = {
        "one": [f'item "{i}", with a comma' for i in range(60)],
        "two": ["an item with a comma"] * 60,
        "docs": [f"d{i // 3}" for i in range(60)],
        "short": ["an item"] * 59,
    }
    for name, lines in files.items():
        Path(f"{name}.txt").write_text("\n".join(lines) + "\n")
    as_json("contest create c.db --ref one.txt --ref two.txt --groups docs.txt --metric chrf")
    assert "short.txt lacks 1 of the 60" in command("contest submit c.db short.txt --team a")[2]
    as_json("contest submit c.db one.txt --team a")
    (final,) = as_json("contest close c.db")["estimates"]
    assert (final["value"], final["rows"], final["units"]) == (pytest.approx(100), 30, 10)


def test_the_hidden_part_has_its_share_of_each_class_and_whole_groups(command, write):
    write("s.csv", id=IDS, y=np.arange(ROWS) < 10, site=np.arange(ROWS) // 4)
    command("contest create a.db s.csv --truth y --metric f1 --hidden 70%")
    rows = parts_of("a.db")
    assert (rows["hidden"].sum(), rows["hidden"][:10].sum()) == (280, 7)
    command("contest create b.db s.csv --truth y --metric f1 --groups site")
    assert parts_of("b.db").group_by("groups").agg(pl.col("hidden").n_unique())["hidden"].max() == 1
    command("contest create c.db s.csv --truth y --metric f1 --hidden 0.7 --seed 1")
    assert not parts_of("c.db")["hidden"].equals(rows["hidden"])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--truth y --metric acuracy", "Did you mean"),
        ("--truth y --metric f1,mcc", "One metric decides"),
        ("--truth y --metric f1 --hidden 50", "between 0 and 1"),
        ("--truth y --metric f1 --hidden 0.001", "at least two"),
        ("--truth y --metric f1 --hidden y", "'public' or 'hidden'"),
        ("--truth y --metric f1 --hidden part --groups site", "one side"),
        ("--truth y --metric f1 --id site", "repeats ids"),
        ("--truth y --metric f1 --cost fn=2,fp=1", "unused"),
        ("--truth y --metric mape", "No entry could be scored"),
        ("--truth rare --metric auc", "No entry could be scored"),
        ("--truth gap --metric f1", "no value"),
    ],
)
def test_a_contest_that_could_not_work_is_not_made(command, write, options, reason):
    write(
        "s.csv",
        id=IDS,
        y=TRUTH,
        part=PARTS,
        site=np.arange(ROWS) // 4,
        rare=np.arange(ROWS) == 0,
        gap=WITH_GAP,
    )
    code, _, err = command(f"contest create c.db s.csv {options}")
    assert (code, Path("c.db").exists()) == (2, False)
    assert reason in err


def test_a_contest_is_not_made_twice_or_closed_empty(start, command, enter):
    start()
    assert "already a contest" in command("contest create c.db solution.jsonl --truth y --metric f1")[2]
    assert "stays open" in command("contest close c.db")[2]
    assert "overwritten" in command("contest board c.db --out c.db")[2]
    assert enter("a", p=TRUTH)["metrics"][0]["name"] == "accuracy"


def test_the_real_logp_challenge(shared, command, as_json):
    tables = shared / "data" / "tables"
    command("contest create c.db --metric rmse", tables / "logp_solution.csv")
    for team in ("chemprop", "cosmo_rs", "md_cgenff"):
        as_json("contest submit c.db --team", team, tables / f"logp_submission_{team}.csv")
    hidden = parts_of("c.db").filter("hidden")
    for own in as_json("contest close c.db")["standings"]:
        both = hidden.join(pl.read_csv(tables / f"logp_submission_{own['team']}.csv"), on="id")
        assert own["hidden"]["value"] == pytest.approx(
            metrics.root_mean_squared_error(both["truth"], both["logp"])
        )


def test_an_unseen_mark_in_a_name_makes_no_new_team(start, enter):
    start()
    enter("blue", p=guess(0.3))
    board = enter("bl\u200bue\ufeff", p=guess(0.3, seed=1))
    assert [(own["team"], own["entries"]) for own in board["standings"]] == [("blue", 2)]
