"""Copy and set any model, whether or not it follows scikit-learn's conventions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator, clone


def parameters(model: Any) -> dict[str, Any]:
    return model.get_params() if hasattr(model, "get_params") else dict(getattr(model, "__dict__", {}))


def fresh(model: Any, seed: int, params: Mapping[str, Any] | None = None) -> Any:
    """An unfitted copy with these settings. Any ``random_state`` that was left open gets the seed."""
    copy = _with(clone(model, safe=False), clone(dict(params or {}), safe=False))
    unseeded = [
        key
        for key, value in parameters(copy).items()
        if value is None and key.split("__")[-1] == "random_state"
    ]
    return _with(copy, dict.fromkeys(unseeded, seed % 2**32))


def _with(model: Any, params: dict[str, Any]) -> Any:
    if params and hasattr(model, "set_params"):
        model.set_params(**params)
    else:
        for name, value in params.items():
            setattr(model, name, value)
    return model


class Plain(BaseEstimator):  # type: ignore[misc]
    """An object with only ``fit`` and ``predict`` as a pipeline's last step, which needs tags and parameters."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return (parameters(self.inner) if deep else {}) | {"inner": self.inner}

    def set_params(self, **params: Any) -> Plain:
        _with(self.inner, params)
        return self

    def fit(self, X: Any, y: Any) -> Plain:
        self.inner.fit(X, y)
        self.fitted_ = True
        return self

    def __getattr__(self, name: str) -> Any:
        if name in ("predict", "predict_proba", "decision_function", "classes_"):
            return getattr(self.inner, name)
        raise AttributeError(name)
