import csv
import gzip
import io
import json
import random
from contextlib import suppress

import numpy as np
import openpyxl
import polars as pl
import pytest

from trueerror.errors import InputError

VOCABULARIES = [
    [0, 1],
    [True, False],
    ["yes", "no"],
    ["011", "11", "0011"],
    ["None", "a b", 'c "d", e;', "é"],
]


def random_table(rng):
    size, vocabulary = rng.randint(8, 150), rng.choice([*VOCABULARIES, None])
    if vocabulary is None:
        truth, pred = ([rng.randint(-9999, 9999) * 2 + 1.25 for _ in range(size)] for _ in range(2))
    else:
        truth, pred = (vocabulary + rng.choices(vocabulary, k=size - len(vocabulary)) for _ in range(2))
    return {
        "truth": truth,
        "pred": pred,
        "weight": [rng.randint(1, 99) / 100 for _ in range(size)],
        "site": rng.choices(rng.choice([range(20), ["north", "south", "s1"]]), k=size),
    }


def as_text(table, rng):
    separator, comma, marks, percent = rng.choice(",;\t|"), *(rng.random() < 0.4 for _ in range(3))

    def spell(value):
        if not isinstance(value, float):
            return str(value)
        text = f"{value:.0%}" if percent and 0 < value < 1 else f"{value:,}" if marks else str(value)
        return text.translate(str.maketrans(".,", ",.")) if comma else text

    names = rng.sample(list(table), len(table))
    case, pad = rng.choice([str, str.upper, str.title]), rng.choice(["{}", " {} "])
    rows = [list(map(case, names)), *zip(*(map(spell, table[name]) for name in names), strict=True)]
    index, trailing = rng.random() < 0.3, [""] * rng.randint(0, 1)
    rows = [[i or ""] * index + [pad.format(cell) for cell in row] + trailing for i, row in enumerate(rows)]
    for _ in range(rng.randint(0, 2)):
        rows.insert(rng.randint(0, len(rows)), rng.choice([[], [""] * len(names)]))
    rows = rng.choice([[], [["Results"]], [["Run 3, final"], []], [["Date", "2025-01-02"], []]]) + rows
    buffer = io.StringIO()
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(buffer, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    return (rng.choice(["", "\ufeff", f"sep={separator}{end}"]) + buffer.getvalue()).encode()


def as_gzip(table, rng):
    return gzip.compress(as_text(table, rng), mtime=0)


def as_json_lines(table, _):
    return "\n".join(map(json.dumps, pl.DataFrame(table).to_dicts())).encode()


def as_parquet(table, _):
    pl.DataFrame(table).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def as_workbook(table, _):
    book = openpyxl.Workbook()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


WRITERS = {as_text: 150, as_gzip: 10, as_json_lines: 20, as_parquet: 20, as_workbook: 10}


def essence(one, data):
    dataset = one("truth", "pred", data=data, sample_weight="weight", groups="site")
    rows = dataset.models["pred"]
    arrays = (rows.truth, rows.pred, dataset.weights, dataset.groups.codes)
    return dataset.schema.classes, dataset.fingerprint, dataset.findings, *map(np.ndarray.tolist, arrays)


@pytest.mark.parametrize("write", WRITERS)
def test_a_saved_table_is_the_same_as_its_arrays(one, saved, write):
    for seed in range(WRITERS[write]):
        rng = random.Random(seed)
        table = random_table(rng)
        assert essence(one, saved(write(table, rng))) == essence(one, table), seed


def mangle(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 5)):
        at = rng.randrange(len(data) + 1)
        junk = rng.choice(
            [b"", rng.randbytes(1), *(bytes([byte]) for byte in b'",;\n\r\0 .-e%[{'), data[:40]]
        )
        data[at : at + rng.choice([0, 1, 1, 1, 20, len(data)])] = junk
    return bytes(data)


@pytest.mark.parametrize("write", WRITERS)
def test_mangled_bytes_give_an_input_error_or_a_result(one, saved, write):
    for seed in range(2 * WRITERS[write]):
        rng = random.Random(seed)
        with suppress(InputError):
            essence(one, saved(mangle(write(random_table(rng), rng), rng)))
