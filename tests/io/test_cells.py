import numpy as np
import pandas as pd
import pytest

from trueerror.io.formats.read import read
from trueerror.io.table import frame_table


@pytest.fixture
def column(saved):
    def make(cells, beside="x", separator="\t", **options):
        lines = [f"v{separator}w", *(f"{cell}{separator}{beside}" for cell in cells)]
        return read(saved("\n".join(lines)), **options).column("v")

    return make


@pytest.mark.parametrize(
    ("cells", "more", "numbers"),
    [
        (["7%", "12.5 %", "0"], {}, [0.07, 0.125, 0]),
        (["1,234.5", "1,234", "12,34,567"], {}, [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234"], {}, [1234.5, 1234]),
        (["1\u00a0234,5", "1'234"], {}, [1234.5, 1234]),
        (["0,125", "1,5E-3"], {}, [0.125, 0.0015]),
        (["−2", "(3.5)", "4-", "$1,000.50", "-$5", "+6", "７.５"], {}, [-2, -3.5, -4, 1000.5, -5, 6, 7.5]),
        (["1.234"], {}, [1.234]),
        (["1,234"], {"beside": "0.5"}, [1234]),
        (["1,234"], {"beside": "0,5"}, [1.234]),
        (["1.234"], {"beside": "0.5", "separator": ";"}, [1.234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1.234"], {"decimal": ","}, [1234]),
    ],
)
def test_numbers(column, cells, more, numbers):
    assert column(cells, **more).numbers().tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "more", "words"),
    [
        (["5", "1,234"], {}, ["'1,234' in data row 2", "--decimal"]),
        (["1.234"], {"separator": ";"}, ["--decimal"]),
        (["1.234"], {"beside": "0,5"}, ["--decimal"]),
        (["0.5", "0.25", "0,5"], {}, ["'0,5'", "decimal mark"]),
        (["0.5"], {"decimal": ","}, ["'0.5'", "decimal mark"]),
        (["50%", "50"], {}, ["mixes percentages"]),
        (["$5", "€5"], {}, ["mixes currencies"]),
        (["1", "about 2"], {}, ["'about 2'", "line 3"]),
        (["1", "1e999"], {}, ["finite"]),
    ],
)
def test_doubtful_numbers(column, refusal, cells, more, words):
    message = refusal(column(cells, **more).numbers)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *(
            (cell, "2024-01-31")
            for cell in (
                "2024-01-31",
                "2024/1/31",
                "20240131",
                "31/01/2024",
                "1/31/2024",
                "31.01.2024",
                "1/31/24",
                "31 Jan 2024",
                "31-JAN-24",
                "Wednesday, January 31st, 2024",
            )
        ),
        ("2024-03", "2024-03-01"),
        ("Sept 2024", "2024-09-01"),
        ("2024", "2024-01-01"),
        ("2024-01-31T14:30:05.25", "2024-01-31T14:30:05.25"),
        ("1/31/2024 12:05 AM", "2024-01-31T00:05"),
        ("2024-01-31 14:30:00+02:00", "2024-01-31T12:30"),
        ("2024-01-31T14:30:00Z", "2024-01-31T14:30"),
    ],
)
def test_times(column, cell, moment):
    assert column([cell]).times()[0] == np.datetime64(moment)


def test_order_of_day_and_month(column, refusal):
    assert "--dates" in refusal(column(["03/04/2025"]).times)
    assert column(["03/04/2025"], dates="mdy").times()[0] == np.datetime64("2025-03-04")
    assert column(["03/04/2025", "13/04/2025"]).times()[0] == np.datetime64("2025-04-03")
    assert column(["25/04/03"], dates="ymd").times()[0] == np.datetime64("2025-04-03")
    for cells in (["13/04/2025", "04/13/2025"], ["2025-02-30"], ["45322"], ["2025-01-01 25:00"]):
        assert "should hold dates" in refusal(column(cells).times)


def test_typed_times():
    moments = pd.to_datetime(["2024-01-31 14:30", "2024-02-01 00:00"])
    table = frame_table(pd.DataFrame({"plain": moments, "zoned": moments.tz_localize("Etc/GMT-2")}))
    assert (table.column("plain").times() == moments.to_numpy()).all()
    assert (table.column("zoned").times() == moments.to_numpy() - np.timedelta64(2, "h")).all()
