"""Choose between folds and a hold-out, from the size of the data and the time that a fit takes."""

from __future__ import annotations

from collections.abc import Callable

from trueerror.models.fitting.plans import HOLD_OUT, usual_folds
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.results.digits import counted, rounded_up
from trueerror.stats.arrays import Array

# A validation part with this many independent units, and this many of each class, is precise enough alone.
_ENOUGH_UNITS, _ENOUGH_OF_A_CLASS = 1000, 100
# Below this it is too noisy to choose on, however slow the fits.
_FEWEST_UNITS = 30
# Past this many rows, one repeat of the folds is much like another.
_MOST_REPEATED_ROWS = 2000
# Processor seconds for comparing the models. It is generous, so that quick models are never near it.
BUDGET_SECONDS = 180


def choose_scheme(
    basis: SplitBasis, validation: Array, seconds_a_fold: Callable[[], float]
) -> tuple[str, str]:
    """The scheme as ``cv=`` takes it, and why. The fits are timed only where the size does not settle it."""
    held = basis.take(validation)
    size = counted(held.units, held.unit)
    if held.units >= _ENOUGH_UNITS and held.class_units().min(initial=held.units) >= _ENOUGH_OF_A_CLASS:
        return HOLD_OUT, f"A hold-out was used, since its {size} are enough to compare models on."
    k, repeats = usual_folds(basis)
    repeats = repeats if basis.rows <= _MOST_REPEATED_ROWS else 1
    rare = ", with few of the rarest class," if held.units >= _ENOUGH_UNITS else ""
    why = f"Folds were used, since a validation part of {size}{rare} would be noisy"
    seconds = seconds_a_fold()
    if seconds * k * repeats <= BUDGET_SECONDS:
        return f"{k}x{repeats}" if repeats > 1 else str(k), f"{why}, and the fits are quick."
    if seconds * k <= BUDGET_SECONDS:
        return str(k), f"{why}. They were not repeated, since each takes about {rounded_up(seconds):,} s."
    slow = f"{k} folds would take about {rounded_up(seconds * k / 60):,} minutes"
    if held.units >= _FEWEST_UNITS:
        return HOLD_OUT, f"A hold-out was used, since {slow}."
    return str(min(k, 5)), f"{why}, and only {min(k, 5)}, since {slow}."
