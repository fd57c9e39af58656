"""Text to float64, correctly rounded, with either decimal mark."""

import math
import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from pydantic_core import from_json

from specbase.plugin import Floats, InputError
from specbase_plugins.readers.tables.sheet import SEPARATOR

PROBED_CELLS = 4000
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "-", "null", "none"})

_PLAIN = re.compile(r"[+\-−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+\-−]?[0-9]+)?")
_GROUPED = re.compile(r"[+\-−]?[1-9][0-9]{0,2}([.,'’ \xa0\u202f])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_FITS_BOTH = re.compile(r"[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


def evident_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those numbers that can be read in only one way."""
    marks: set[str] = set()
    for cell in cells:
        last = max(".,", key=cell.rfind)
        if last not in marks and cell.count(last) == 1 and is_number(cell) and not _FITS_BOTH.fullmatch(cell):
            marks.add(last)
    return marks


@dataclass(frozen=True)
class Notation:
    """How a table writes numbers. The other mark groups thousands in 1,234 only if this one is `certain`."""

    mark: str = "."
    certain: bool = False

    @classmethod
    def of(cls, cells: Sequence[str], stated: str | None, usual: str | None) -> "Notation":
        """The notation that the user stated, or that some cells of the spectra show."""
        if stated:
            return cls(stated, certain=True)
        marks = evident_marks(cells)
        if marks:
            return cls(max(marks))
        doubtful = next((cell for cell in cells if "," in cell and is_number(cell)), None)
        if doubtful and usual != ",":
            raise InputError(
                f"The comma in {doubtful} may be a decimal mark or group thousands. "
                "Add --decimal comma or --decimal point."
            )
        return cls("," if doubtful else ".")

    def number(self, cell: str) -> float:
        """A cell's value, or NaN if it has none that is beyond doubt."""
        if _FITS_BOTH.fullmatch(cell):
            if self.mark not in cell:
                return float(re.sub("[.,]", "", cell).replace("−", "-")) if self.certain else math.nan
        elif grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped[1], "")
        return float(cell.replace(",", ".").replace("−", "-")) if _PLAIN.fullmatch(cell) else math.nan

    def matrix(self, lines: Sequence[str], width: int) -> Floats:
        """Lines of `width` cells as numbers, with NaN for each cell that is not one."""
        values, row = np.empty((len(lines), width)), struct.Struct(f"{width}d")
        for index, line in enumerate(lines):
            try:
                row.pack_into(values.data, index * row.size, *self._plain_numbers(line))
            except (ValueError, struct.error):
                values[index] = [self.number(cell.strip()) for cell in line.split(SEPARATOR)]
        return values

    def _plain_numbers(self, line: str) -> list[float]:
        """Parse as a JSON array. That rounds as float() does, and is several times as quick."""
        if "r" in line or "l" in line or "_" in line:
            raise ValueError("JSON would take true and false for numbers, and float() would take 1_0")
        if self.mark == ",":
            line = line.replace(".", "?").replace(",", ".")
        try:
            return cast(list[float], from_json(f"[{line.replace(SEPARATOR, ',')}]"))
        except ValueError:  # such as .5 or +1
            return [float(cell) for cell in line.split(SEPARATOR)]


def describe_fault(cell: str) -> str:
    """Why a cell of a spectrum cannot be used, and what to do."""
    if _FITS_BOTH.fullmatch(cell):
        return f"'{cell}' has a different decimal mark from the rest. Correct it, or add --decimal."
    found = f"'{cell[:40]}' is not a finite number" if cell else "the cell is empty"
    return f"{found}, and a spectrum needs a number in every channel. Correct it or remove the scan."
