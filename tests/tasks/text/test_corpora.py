"""Real translations and summaries through the command, against the values that the peers gave."""

import json

import pytest

import trueerror as te
from trueerror.cli.main import run

ROUGES = ("rouge1", "rouge2", "rougeL", "rougeLsum")
# Our name for each number in expected.json.
NAMES = {
    **{f"bleu{n}_{t}": f"bleu{n}:tokenize={t}" for n in range(1, 5) for t in ("13a", "intl", "zh", "char")},
    "chrf": "chrf",
    "chrf++": "chrf++",
    "chrf_urdu_folded": "chrf:fold=urdu",
    "bleu4_intl_urdu_folded": "bleu:tokenize=intl,fold=urdu",
    "meteor_unicode": "meteor",
    "meteor_unicode_exact_only": "meteor",
    "meteor_13a": "meteor:tokenize=13a",
    "meteor_whitespace": "meteor:tokenize=none",
    "meteor_13a_no_synonyms": "meteor:tokenize=13a,match=stems",
}
ROUGE_OPTIONS = {
    "rouge_unicode": "",
    "rouge_peer": ",tokenize=ascii",
    "rouge_peer_stemmed": ",tokenize=ascii,stem=true",
    "rouge_unicode_urdu_folded": ",fold=urdu",
}


@pytest.fixture
def folder(shared):
    return shared / "data" / "text"


def command(capsys, *arguments):
    assert run([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def wanted(system):
    found = {NAMES[key]: value for key, value in system.items() if key in NAMES}
    for key, options in ROUGE_OPTIONS.items():
        for name, parts in system.get(key, {}).items():
            for measure, part in {"precision": "p", "recall": "r", "f1": "f"}.items():
                found[f"{name}:measure={measure}{options}"] = parts[part]
    return found


def inputs(folder, name, systems):
    if name.endswith(".jsonl"):
        return [folder / name, "--ref", "reference", *(f"--pred={system}" for system in systems)]
    references = ["translator1", "translator2", "translator3"] if name == "crowd-ur-en" else ["ref"]
    files = [folder / name / f"{system}.txt" for system in systems]
    return [*files, *(f"--ref={folder / name / reference}.txt" for reference in references)]


@pytest.mark.parametrize(
    "name",
    [
        *("wmt22-en-de", "wmt22-de-en", "wmt22-en-zh", "flores-en-ur", "crowd-ur-en"),
        *("xsum-summaries.jsonl", "cnndm-summaries.jsonl", "urdu-summaries.jsonl"),
    ],
)
def test_every_score_of_a_real_corpus(folder, capsys, name):
    systems = json.loads((folder / "expected.json").read_text())["data"][name]["systems"]
    expected = {
        (model, metric): v for model, system in systems.items() for metric, v in wanted(system).items()
    }
    flags = [f"--metric={metric}" for metric in dict.fromkeys(metric for _, metric in expected)]
    result = command(
        capsys, "compare" if len(systems) > 1 else "evaluate", *inputs(folder, name, systems), *flags
    )
    found = {(line["model"], line["metric"]): line["value"] for line in result["estimates"]}
    assert len(expected) > 10
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-9)


def test_every_small_case(folder):
    for case in json.loads((folder / "cases.json").read_text()):
        arguments = {"y_true": case["references"], "y_pred": case["predictions"], "metrics": case["metric"]}
        if case["expected"] == "error":
            with pytest.raises(te.InputError) as caught:
                te.evaluate(**arguments)
            assert all(word in str(caught.value).lower() for word in case["mentions"]), case["name"]
        else:
            found = te.evaluate(**arguments)[case["metric"]]
            assert found.value == pytest.approx(case["expected"], abs=1e-6), case["name"]
            assert found.low <= found.value <= found.high and found.low < found.high, case["name"]


def test_documents_widen_the_interval_as_resampling_them_does(folder, capsys):
    files = inputs(folder, "wmt22-en-de", ["wmt-best"])
    for groups, half_width in (([], 0.97), (["--groups", folder / "wmt22-en-de" / "docids.txt"], 1.26)):
        bleu = command(capsys, "evaluate", *files, "--metric", "bleu", *groups)["estimates"][0]
        assert (bleu["high"] - bleu["low"]) / 2 == pytest.approx(half_width, rel=0.07)


def test_chinese_references_choose_the_tokeniser_and_get_no_synonyms(folder, capsys):
    result = command(
        capsys, "evaluate", *inputs(folder, "wmt22-en-zh", ["wmt-best"]), "--metric", "bleu,meteor"
    )
    assert result["estimates"][0]["value"] == pytest.approx(44.79923745508976)
    assert {"tokeniser-assumed", "exact-matches-only"} <= {finding["code"] for finding in result["findings"]}


def test_urdu_findings_say_what_is_costing_points(folder, capsys):
    result = command(capsys, "evaluate", *inputs(folder, "flores-en-ur", ["gpt-3.5"]), "--metric", "bleu")
    said = {finding["code"]: finding["message"] for finding in result["findings"]}
    assert "from 14.8 to 16.6" in said["unmatched-punctuation"]
    assert "69" in said["blank-predictions"]
    assert "fold=urdu" in said["mixed-letter-forms"]
