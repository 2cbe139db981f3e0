"""The settings of the intervals, checked."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from trueerror.errors import InputError
from trueerror.stats.intervals import mcnemar, proportions
from trueerror.wording import option, suggestion

SINGLE_METHODS = ("auto", *proportions.METHODS, "delong", "t", "bootstrap")
_SPELLINGS = {
    "mcnemar": "mcnemar_exact",
    "mcnemar_mid_p": "mcnemar_midp",
    "mcnemar_chi_squared": "mcnemar_chi2",
}


@dataclass(frozen=True)
class Options:
    level: float = 0.95
    method: str = "auto"
    random_state: int = 0

    @classmethod
    def checked(
        cls, level: Any, method: Any = "auto", random_state: Any = 0, *, paired: bool = False
    ) -> Options:
        if not isinstance(random_state, Integral) or int(random_state) < 0:
            raise InputError(
                f"{option('random_state')} must be a whole number from 0 up, not {random_state!r}."
            )
        known = (*SINGLE_METHODS, *mcnemar.METHODS) if paired else SINGLE_METHODS
        return cls(share("level", level), method_name(method, known), int(random_state))

    @property
    def tail(self) -> float:
        return (1 + self.level) / 2


def method_name(method: Any, known: tuple[str, ...]) -> str:
    name = str(method).strip().lower().replace("-", "_")
    name = _SPELLINGS.get(name, name)
    if name not in known:
        hint = " McNemar's test compares two models." if name in mcnemar.METHODS else suggestion(name, known)
        raise InputError(
            f"{option('method')} cannot be {method!r} here.{hint} The choices are {', '.join(known)}."
        )
    return name


def share(argument: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        hint = (
            f" For {value}%, write {float(value) / 100:g}."
            if isinstance(value, Real) and 1 < float(value) < 100
            else ""
        )
        raise InputError(f"{option(argument)} must lie between 0 and 1, not {value!r}.{hint}")
    return float(value)


def positive(argument: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{option(argument)} must be a number above 0, not {value!r}.")
    return float(value)
