import csv
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import trueerror as te
from benchmarks.coverage.arena import Voting, board_of
from benchmarks.reference import reference_module
from benchmarks.scenarios import Design

EXAMPLE = Path(__file__).parents[2] / "examples" / "votes.csv"


def arena(votes, **options):
    return te.arena(*map(list, zip(*votes, strict=True)), **options)


def beats(winner, loser, times):
    """On each side equally often."""
    return [(winner, loser, winner), (loser, winner, winner)] * (times // 2)


def said(board, code):
    return " ".join(f"{f.severity}: {f.message}" for f in board.findings if f.code == code)


def numbers(line):
    return line.value, line.low, line.high


@pytest.fixture(scope="module")
def example():
    return te.arena(data=EXAMPLE, groups="prompt")


def test_strengths_equal_evalicas_on_real_votes(shared):
    folder = shared / "data" / "studies"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["llmfao-crowd.csv"]
    board = te.arena(data=folder / "llmfao-crowd.csv", groups="prompt")
    found = {e.model: e.value for e in board.estimates if e.metric == "strength"}
    assert found == pytest.approx(expected["strength"], abs=1e-6)
    assert {"left": board.sides.left, "right": board.sides.right, "tie": board.sides.ties} == expected[
        "winner"
    ]
    assert "only 13 groups" in said(board, "few-groups")
    assert "--groups prompt --groups worker" in said(board, "repeated-ids")


@pytest.mark.parametrize(
    "voting",
    [
        Voting(Design(300), 2, 0.3),
        Voting(Design(40), 8, 0, models=4),
        Voting(Design(600, 15), 2, 0.3),
    ],
    ids=lambda voting: voting.name,
)
def test_intervals_and_tests_equal_the_reference(shared, voting):
    *votes, groups = next(voting.draws(1))
    ours, theirs = board_of(*votes, groups), reference_module("judging").arena(*votes, *groups)
    adjusted = theirs.adjusted_p_values()
    for i in range(voting.models):
        assert numbers(ours[i]["strength"]) == pytest.approx(theirs.contrast(i)[:3], abs=1e-6)
        for j in range(i):
            gap = ours.difference(i, j)
            expected = *theirs.contrast(i, j), adjusted[i, j]
            assert (*numbers(gap), gap.p_value, gap.p_adjusted) == pytest.approx(expected, abs=1e-6)


def test_groups_of_every_size_have_the_standard_errors_of_the_reference(shared):
    # Groups of one vote, of fewer votes than models, and of more are each solved in their own way.
    *votes, groups = next(Voting(Design(600, 120, 1.0), 2, 0.3, models=10).draws(1))
    ours, theirs = board_of(*votes, groups), reference_module("judging").arena(*votes, *groups)
    covariance = 119 * np.cov(theirs.left_out.T, bias=True) + theirs.added
    for gap in ours.differences[:45]:
        i, j = int(gap.model), int(gap.versus)
        assert gap.standard_error**2 == pytest.approx(
            covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]
        )


def test_two_models_are_apart_by_the_log_odds_with_a_tie_as_half():
    board = arena(beats("oak", "elm", 70) + beats("elm", "oak", 20) + [("oak", "elm", "tie")] * 10)
    assert board.difference("oak", "elm").value == pytest.approx(math.log(3))
    assert board["elm"]["strength"].value == pytest.approx(-math.log(3) / 2)
    scaled = [1000 + 400 / math.log(10) * x for x in numbers(board["oak"]["strength"])]
    assert numbers(board["oak"]["elo"]) == pytest.approx(scaled)
    assert board.summary.startswith("oak beats elm: Elo rating +190")
    assert [(t.model, t.wins, t.ties, t.losses) for t in board.tallies] == [
        ("oak", 70, 10, 20),
        ("elm", 20, 10, 70),
    ]


def test_fixed_values(example):
    assert numbers(example["oak"]["strength"]) == pytest.approx((0.62347, 0.44898, 0.79095), abs=1e-5)
    assert numbers(example.sides.left_share) == pytest.approx((0.5774, 0.5329, 0.62068), abs=1e-5)
    assert [(rank.model, str(rank)) for rank in example.ranks] == [
        ("oak", "1-2"),
        ("elm", "1-2"),
        ("fir", "3"),
        ("yew", "4"),
    ]


def test_copies_of_a_vote_within_its_group_add_next_to_nothing():
    once = pd.read_csv(EXAMPLE)
    copied = pd.concat([once] * 9, ignore_index=True)
    errors = [
        te.arena(data=frame, groups=groups).difference("oak", "elm").standard_error
        for frame, groups in ((once, "prompt"), (copied, "prompt"), (copied, None))
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.02)
    assert errors[2] < errors[0] / 3


def test_two_groupings_are_wider_than_either():
    *votes, groups = next(Voting(Design(1500, 15), 2, 0.3, voters=20).draws(1))
    gaps = [board_of(*votes, own).difference(0, 1) for own in (groups, groups[:1], groups[1:])]
    assert gaps[0].high > max(gaps[1].high, gaps[2].high)
    assert numbers(gaps[0]) == pytest.approx((0.11686, -0.42904, 0.66192), abs=1e-5)


def test_one_group_gives_no_verdict():
    board = arena(beats("oak", "elm", 90) + beats("elm", "oak", 10), groups=["only"] * 100)
    gap = board.difference("oak", "elm")
    assert (gap.low, gap.high, gap.verdict) == (-math.inf, math.inf, "undecided")
    assert "unbounded" in said(board, "few-groups")
    assert "[-inf, inf]" in str(board)


def test_a_model_seen_on_one_prompt_is_no_clear_winner(rng):
    votes = [("oak", "elm", side) for side in rng.choice(["left", "right"], 400)]
    votes += beats("fir", "oak", 90) + beats("oak", "fir", 10)
    board = arena(votes, groups=np.minimum(np.arange(500) // 10, 40))
    assert board.difference("fir", "oak").verdict == "undecided"
    assert "'fir' is in fewer than 10 groups" in said(board, "few-votes")


def test_a_model_that_never_lost_has_firths_strength():
    board = arena(beats("oak", "elm", 20))
    gap = board.difference("oak", "elm")
    # For one pair, Firth's penalty adds half a vote to each model.
    assert gap.value == pytest.approx(math.log(20.5 / 0.5))
    assert 0 < gap.low < gap.high < math.inf
    assert board.penalised
    assert "'oak' never lost" in said(board, "unbeaten-or-winless")
    assert "'elm' never beat" in said(board, "unbeaten-or-winless")


def test_unconnected_models_are_refused_by_name(refusal):
    message = refusal(arena, beats("oak", "elm", 4) + beats("elm", "ash", 4) + beats("fir", "yew", 4))
    assert "'fir', 'yew'; 'ash', 'elm', 'oak'" in message.replace(" and ", ", ")


def sided(rng, advantage, oak_on_left):
    on_left = rng.random(3000) < oak_on_left
    left, right = np.where(on_left, "oak", "elm"), np.where(on_left, "elm", "oak")
    won = rng.random(3000) < expit(advantage + np.where(on_left, 0.5, -0.5))
    return te.arena(left, right, np.where(won, "left", "right")), won[on_left].mean(), won[~on_left].mean()


def test_a_preference_for_a_side_is_told_from_strength(rng):
    board, first, second = sided(rng, -0.6, 0.5)
    assert board.sides.left_share.value == pytest.approx(expit((logit(first) + logit(second)) / 2), abs=1e-3)
    assert "prefer the right side" in said(board, "side-preference")
    # Left wins most votes here, but only because the stronger model is there.
    assert not said(sided(rng, 0.0, 0.9)[0], "side-preference")
    assert said(sided(rng, 0.6, 0.9)[0], "side-preference").startswith("warning")


def test_fixed_sides_leave_the_preference_undefined():
    board = arena([("oak", "elm", "a")] * 30 + [("oak", "elm", "b")] * 20)
    assert math.isnan(board.sides.left_share.value)
    assert "both orders" in said(board, "sides-fixed")


@pytest.mark.parametrize(
    "words",
    [
        ("oak", "elm", "draw"),
        ("A", "B", "Tie"),
        ("model_a", "Model B", "tie (bothbad)"),
        ("OAK", "right", "both_bad"),
    ],
)
def test_every_way_to_write_a_winner(words):
    board = arena(
        [("oak", "elm", word) for word, times in zip(words, (5, 2, 1), strict=True) for _ in range(times)]
    )
    assert board.difference("oak", "elm").value == pytest.approx(math.log(5.5 / 2.5))


@pytest.mark.parametrize(
    ("votes", "words"),
    [
        ([("oak", "elm", "fir"), ("elm", "fir", "fir")], "'fir'"),
        ([("oak", "elm", "left"), ("oak", "elm", "skipped")], "'skipped'"),
        ([("oak", "elm", 1), ("oak", "elm", 0)], "not a side"),
        ([("a", "b", "a"), ("b", "a", "a")], "could mean the left side"),
        ([("tie", "oak", "tie")], "could mean a tie"),
        ([("oak", "oak", "left")], "both sides"),
        ([("oak", "elm", "left"), ("oak", "elm", None)], "missing='drop'"),
    ],
)
def test_a_vote_that_is_unclear_is_refused(refusal, votes, words):
    assert words in refusal(arena, votes)


def test_arguments_that_cannot_be_meant_are_refused(refusal):
    frame = pd.read_csv(EXAMPLE)
    assert "Swap the two columns" in refusal(te.arena, "model_b", "model_a", data=frame)
    assert "data=" in refusal(te.arena, frame)
    assert "--winner" in refusal(te.arena, data=frame.drop(columns="winner"))
    assert "one or two" in refusal(te.arena, data=frame, groups=["prompt", "model_a", "model_b"])
    assert "another order" in refusal(te.arena, frame.model_a, frame.model_b[::-1], frame.winner)
    assert "'oak'" in refusal(te.arena, data=frame, baseline="oke")


def test_votes_that_are_left_out_are_counted():
    votes = beats("oak", "elm", 6) + beats("elm", "oak", 2)
    board = arena([*votes, ("fir", "fir", "left"), ("oak", None, "left")], missing="drop")
    assert board.estimates == arena(votes).estimates
    assert "1 of 10" in said(board, "rows-dropped")
    assert "1 of 9 votes that have one model on both sides" in said(board, "rows-dropped")


def test_a_prompt_column_that_was_not_given_is_named(example):
    assert "--groups prompt" in said(te.arena(data=EXAMPLE), "repeated-ids")
    assert not said(example, "repeated-ids")


def test_the_gate_needs_a_baseline(example, refusal):
    assert "baseline=" in refusal(example.require, "better")
    te.arena(data=EXAMPLE, groups="prompt", baseline="yew").require("better")
    with pytest.raises(AssertionError, match="yew is not better than fir"):
        te.arena(data=EXAMPLE, groups="prompt", baseline="fir").require("better")


def test_the_command_saves_what_python_gives(example, as_json, tmp_path):
    paths = [tmp_path / f"board.{extension}" for extension in ("json", "csv")]
    printed = as_json("arena --groups prompt --out", paths[0], "--out", paths[1], EXAMPLE)
    assert printed == example.to_dict()
    assert str(te.load(paths[0])) == str(example)
    first = next(csv.DictReader(paths[1].read_text(encoding="utf-8").splitlines()))
    assert (first["model"], first["best_rank"], int(first["wins"])) == ("oak", "1", example.tallies[0].wins)
