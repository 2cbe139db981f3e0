"""Small logs in each tool's format, and what the command prints of them."""

import json
import zipfile

TIME = "2030-01-02T03-04-05.000006"


class Printed:
    def __init__(self, result):
        self.result = result
        self.codes = {finding["code"] for finding in result["findings"]}
        self.first = result["estimates"][0]

    def scores(self, **where):
        return {e["model"]: e["value"] for e in self.result["estimates"] if e["slice"] == (where or None)}

    def said(self, code):
        return " ".join(finding["message"] for finding in self.result["findings"] if finding["code"] == code)


def harness_log(folder, model, task, marks, *, name="acc", time=TIME, header=None, **fields):
    folder = folder / model
    folder.mkdir(parents=True, exist_ok=True)
    lines = [
        {
            "doc_id": i, "doc": {"topic": {"name": f"t{i % 2}"}}, "filtered_resps": [], "filter": "none",
            "metrics": [name], "doc_hash": f"{task}{i}", name: mark, **fields,
        }
        for i, mark in enumerate(marks)
    ]  # fmt: skip
    path = folder / f"samples_{task}_{time}.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    if header is not None:
        (folder / f"results_{time}.json").write_text(json.dumps(header))
    return path


def inspect_log(
    path, model, marks, *, status="success", question="q{}", metadata=None, results=None, **about
):
    header = {
        "version": 2,
        "status": status,
        "eval": {"task": "quiz", "model": model, **about},
        "results": results,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = [
        {"id": i, "epoch": 1, "input": question.format(i), "scores": {"judge": {"value": mark}},
         "metadata": metadata(i) if metadata else {}}
        for i, mark in enumerate(marks)
    ]  # fmt: skip
    if path.suffix == ".json":
        path.write_text(json.dumps({**header, "samples": samples}))
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": header["eval"]}))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
        if status != "started":
            archive.writestr("header.json", json.dumps(header))
            for sample in samples:
                if len(sample["input"]) > 5120:
                    sample["input"] = sample["input"][:5120] + "...\n(content truncated)"
                sample["metadata"] = dict.fromkeys(sample["metadata"], "Key removed from summary (> 1k)")
            archive.writestr("summaries.json", json.dumps(samples))
    return path


def rewritten(path, change):
    log = json.loads(path.read_text())
    change(log)
    path.write_text(json.dumps(log))
    return path


def epochs_log(path, model, epochs, **about):
    """``epochs`` has the marks of each question, with ? for a sample that errored."""
    samples = [
        {"id": i, "epoch": epoch, "input": f"q{i}"}
        | ({"error": {"message": "boom"}} if mark == "?" else {"scores": {"judge": {"value": mark}}})
        for i, marks in enumerate(epochs)
        for epoch, mark in enumerate(marks, 1)
    ]
    return rewritten(inspect_log(path, model, "", **about), lambda log: log.update(samples=samples))
