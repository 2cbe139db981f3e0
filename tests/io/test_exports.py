"""Predictions as other tools write them."""

import pytest

from tests.cases import check_case

CASES = [
    "binary_stata",
    "cell_brackets",
    "cell_spark",
    "header_r_tabs",
    "header_savetxt",
    "no_header_amounts",
    "no_header_one_side",
    "npy_classes",
    "object_label_score",
    "object_spark",
    "totals_dollar",
    "totals_thousands",
]


@pytest.mark.parametrize("name", CASES)
def test_case(name, shared):
    check_case(shared / "data" / "exports", name)
