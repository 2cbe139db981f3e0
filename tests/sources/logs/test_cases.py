"""Logs that the two tools wrote themselves, each with the result that it must give."""

import pytest

from tests.cases import check_case

CASES = [
    *("crash", "crash_counted_wrong", "crash_dropped", "group", "group_named", "same_model", "new_task"),
    *(
        "lost_task",
        "old_filters",
        "cluster",
        "choices",
        "task_version",
        "headline",
        "shards",
        "first_unscored",
    ),
    *("checkpoints", "f1_micro", "f1_of_words", "true_as_text", "samples_per_problem"),
]


@pytest.mark.parametrize("name", CASES)
def test_case(shared, name):
    check_case(shared / "data" / "logs", name)
