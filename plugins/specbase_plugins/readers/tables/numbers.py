"""Text to float64, correctly rounded, with either decimal mark."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from specbase.plugin import Floats, InputError
from specbase_plugins.readers.tables.sheet import SEPARATOR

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
    """How a table writes numbers. Only when the mark is `certain` does the other one group thousands in 1,234."""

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
        if not lines:
            return np.empty((0, width))
        try:
            return self._plain_matrix(lines).reshape(len(lines), width)
        except ValueError:
            if len(lines) > 1:
                return np.concatenate([self.matrix([line], width) for line in lines])
            return np.array([[self.number(cell.strip()) for cell in lines[0].split(SEPARATOR)]])

    def _plain_matrix(self, lines: Sequence[str]) -> Floats:
        if any(not line or line.isspace() or (self.mark == "," and "." in line) for line in lines):
            raise ValueError("these lines need reading cell by cell")
        pointed = lines if self.mark == "." else [line.replace(",", ".") for line in lines]
        # loadtxt rounds as float() does, which the default parser of pandas does not.
        return np.loadtxt(pointed, delimiter=SEPARATOR, comments=None, ndmin=2)


def describe_fault(cell: str) -> str:
    """Why a cell of a spectrum cannot be used, and what to do."""
    if _FITS_BOTH.fullmatch(cell):
        return f"'{cell}' has another decimal mark than the rest. Correct it, or say which is meant with --decimal."
    found = f"'{cell[:40]}' is not a finite number" if cell else "the cell is empty"
    return f"{found}, and a spectrum needs a number in every channel. Correct it or remove the scan."
