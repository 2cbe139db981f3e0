"""Real tensors. PyTorch is too large for the test group, so these run only where it is installed."""

import numpy as np
import pytest

import trueerror as te

torch = pytest.importorskip("torch")

RANDOM = torch.Generator().manual_seed(0)
TRUTH = torch.randint(0, 2, (300,), generator=RANDOM)
SCORES = (torch.randn(300, generator=RANDOM, requires_grad=True) + TRUTH).sigmoid()


@pytest.mark.parametrize("kind", ["float64", "float32", "float16", "bfloat16", "float8_e4m3fn"])
def test_every_precision(kind):
    scores = SCORES.to(getattr(torch, kind))
    expected = te.evaluate(TRUTH.tolist(), y_score=scores.double().tolist())
    assert te.evaluate(TRUTH, y_score=scores[:, None]).estimates == expected.estimates


def test_single_values_as_tensors():
    groups, cut = torch.arange(300) // 3, SCORES.median()
    found = te.evaluate(
        list(TRUTH), y_score=list(SCORES), groups=list(groups), threshold=cut, pos_label=TRUTH.max()
    )
    expected = te.evaluate(
        TRUTH.numpy(), y_score=np.array(SCORES.tolist()), groups=groups.numpy(), threshold=cut.item()
    )
    assert found.estimates == expected.estimates


@pytest.mark.parametrize(
    ("truth", "advice"),
    [(list(TRUTH.split(64)), "torch.cat"), (TRUTH.to_sparse(), "to_dense"), (TRUTH.to("meta"), ".cpu()")],
)
def test_what_cannot_be_read_gets_a_next_step(truth, advice, refusal):
    assert advice in refusal(te.evaluate, truth, y_score=SCORES)
