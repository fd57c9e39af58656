"""Keeping parts of the axis."""

import math

import numpy as np
from pydantic import Field, field_validator

from specbase.plugin import InputError, Pretreatment, Spectra, State


class Bands(Pretreatment):
    """Keep the channels inside the given ranges, ends included."""

    name = "bands"
    positional = True

    ranges: tuple[str, ...] = Field(
        min_length=1, examples=[["1100..1350"]], description="Such as 1100..1350/1500..2400"
    )

    @field_validator("ranges")
    @classmethod
    def _readable(cls, ranges: tuple[str, ...]) -> tuple[str, ...]:
        for text in ranges:
            _ends(text)
        return ranges

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        kept = np.zeros(spectra.channels, dtype=bool)
        for text in self.ranges:
            low, high = _ends(text)
            inside = (spectra.axis >= low) & (spectra.axis <= high)
            if not inside.any():
                raise InputError(f"The band {text} holds none of the {spectra.describe_axis()}. Change it.")
            kept |= inside
        part = spectra.with_values(spectra.values.compress(kept, axis=1), spectra.axis[kept])
        # However narrow a cut is, later filters must not run across it.
        cuts = spectra.axis[1:][kept[1:] & ~kept[:-1]]
        return part.with_joins([*part.joins, *cuts])


def _ends(text: str) -> list[float]:
    first, dots, last = text.partition("..")
    try:
        return sorted([float(first or -math.inf), float((last or math.inf) if dots else first)])
    except ValueError:
        raise ValueError(f"'{text}' is not a range such as 1100..1350") from None
