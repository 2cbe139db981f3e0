"""Predictions as other tools write them."""

import pytest

from tests.cases import check_case

CASES = [
    "binary_stata",
    "cell_brackets",
    "cell_spark",
    "confidence_pycaret",
    "confidence_pycaret_as_score",
    "confidence_weka",
    "confidence_weka_as_score",
    "digit_text_eleven_classes",
    "header_r_tabs",
    "header_savetxt",
    "ignore_minus_100",
    "ignore_minus_100_named",
    "ignore_stata_missing",
    "logits_three",
    "no_header_amounts",
    "no_header_one_side",
    "npy_classes",
    "object_label_score",
    "object_spark",
    "one_hot_array",
    "order_against_predictions",
    "order_classes_beside",
    "pattern_tidymodels",
    "repeats_caret",
    "shape_horizons",
    "shape_masks",
    "silence_wer",
    "totals_dollar",
    "totals_thousands",
]


@pytest.mark.parametrize("name", CASES)
def test_case(name, shared):
    check_case(shared / "data" / "exports", name)
