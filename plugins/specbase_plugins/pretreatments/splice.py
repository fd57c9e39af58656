"""Removing the steps at detector joins."""

from itertools import pairwise

import numpy as np
from pydantic import Field

from specbase.plugin import Floats, InputError, Pretreatment, Spectra, State


class Splice(Pretreatment):
    """Shift each detector's segment so that straight lines from both sides of a join meet."""

    name = "splice"

    at: tuple[float, ...] = Field(
        (), description="The first position of each new detector. The default is the instrument's joins"
    )
    points: int = Field(5, ge=1, description="How many channels on each side set the line")

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        joins = self.at or spectra.joins
        if not joins:
            raise InputError("The instrument has no detector joins. Name them, as in splice:at=1001/1801.")
        for join in self.at:
            if not spectra.axis[0] < join <= spectra.axis[-1]:
                raise InputError(f"splice: {join:g} is outside the {spectra.describe_axis()}. Change it.")
        spectra = spectra.with_joins([*spectra.joins, *joins])
        starts, segments = np.searchsorted(spectra.axis, joins), spectra.segments()
        values, axis = np.array(spectra.values), spectra.axis
        for before, after in pairwise(segments):
            if (start := after.start) in starts:
                left = slice(max(before.start, start - self.points), start)
                right = slice(start, min(after.stop, start + self.points))
                middle = (axis[start - 1] + axis[start]) / 2
                step = values[:, right] @ _line_at(axis[right] - middle)
                step -= values[:, left] @ _line_at(axis[left] - middle)
                values[:, start:] -= step[:, None]
        return spectra.with_values(values)


def _line_at(offsets: Floats) -> Floats:
    """Weights that give the value at 0 of the least-squares line through points at `offsets`."""
    return np.asarray(np.linalg.pinv(np.vander(offsets, min(2, len(offsets)), increasing=True))[0])
