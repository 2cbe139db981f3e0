import pytest

from trueerror.data.prepare import prepare
from trueerror.data.request import Output, Request
from trueerror.errors import InputError


@pytest.fixture(scope="session")
def one():
    """Prepare one model, with the arguments of `evaluate`."""

    def run(y_true=None, y_pred=None, *, y_score=None, grades=None, **rest):
        return prepare(Request({None: Output(y_pred, y_score, grades)}, y_true, **rest))

    return run


@pytest.fixture(scope="session")
def refusal():
    """The message of the InputError that a call has to raise."""

    def run(function, *args, **kwargs):
        with pytest.raises(InputError) as caught:
            function(*args, **kwargs)
        return str(caught.value)

    return run


@pytest.fixture
def saved(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
