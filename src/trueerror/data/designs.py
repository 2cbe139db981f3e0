"""The kinds of dependence between rows that go beyond groups."""

from __future__ import annotations

from collections.abc import Callable

from trueerror.data.clocks import serial_design
from trueerror.data.roles import Roles
from trueerror.data.rows import Groups
from trueerror.results.finding import Finding
from trueerror.stats.design import Design

# Each makes its design from a call's columns, or gives None where the call does not ask for it.
DESIGNS: list[Callable[[Roles, Groups | None, list[Finding]], Design | None]] = [serial_design]


def dependence_of(roles: Roles, groups: Groups | None, findings: list[Finding]) -> Design | None:
    designs = (make(roles, groups, findings) for make in DESIGNS)
    return next((design for design in designs if design is not None), None)
