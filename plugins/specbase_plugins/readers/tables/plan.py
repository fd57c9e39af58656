"""What each column of a table holds, and how to cut a row into labels and spectra."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import mode
from typing import NamedTuple

import numpy as np

from specbase.plugin import InputError, Mask, limits, note
from specbase_plugins.readers.guards import require_at_most
from specbase_plugins.readers.labels import distinct_names
from specbase_plugins.readers.tables.headers import (
    LOWEST_POSITION,
    Channels,
    choose_channels,
    find_channels,
    is_monotonic,
    scaled,
)
from specbase_plugins.readers.tables.numbers import MISSING, Notation, evident_marks, is_number
from specbase_plugins.readers.tables.sheet import SEPARATOR, Options, Row, Sheet, extent

INSTRUMENT_HEADERS = ("instrument", "spectrometer", "device")
PROBED_CELLS = 4000


class BadRow(Exception):
    """A row that does not fit its header."""


class Cut(NamedTuple):
    """A row's other cells, and the still unparsed text of each of its spectra."""

    number: int
    labels: list[str]
    spectra: list[str]


@dataclass(frozen=True, eq=False)
class Plan:
    """The reading of the rows below one header."""

    source: str
    part: str
    header: Row
    width: int
    cell_counts: frozenset[int]
    """The lengths that a row may have, given any separators that trail the header or most rows."""
    labels: list[int]
    names: list[str]
    vacant: list[int]
    """Columns with no name and, so far, no values."""
    channels: list[Channels]
    notation: Notation
    decimal: str | None
    channels_by_instrument: dict[str, Mask] = field(default_factory=dict)

    @cached_property
    def _tail(self) -> int | None:
        """Where the spectrum starts, if it is all that follows the labels."""
        start = len(self.labels) + len(self.vacant)
        return start if [each.columns for each in self.channels] == [list(range(start, self.width))] else None

    @cached_property
    def _opening(self) -> str:
        """The header's labels up to its first channel."""
        count = min((each.columns[0] for each in self.channels), default=self.width)
        opening = SEPARATOR.join(self.header.text.split(SEPARATOR)[:count])
        return opening + SEPARATOR if self.channels and opening.strip() else self.header.text

    def is_header(self, row: Row) -> bool:
        return row.text.startswith(self._opening) and (
            self._opening != self.header.text or row.text == self._opening
        )

    def instrument_of(self, cut: Cut) -> str:
        pairs = zip(self.names, cut.labels, strict=True)
        return next((cell for name, cell in pairs if name.lower() in INSTRUMENT_HEADERS), "")

    def cut(self, row: Row) -> Cut:
        text = self._trimmed(row.text)
        if self._tail is None:
            cells = text.split(SEPARATOR)
            spectra = [SEPARATOR.join([cells[column] for column in each.columns]) for each in self.channels]
        else:
            cells = text.split(SEPARATOR, self._tail)
            spectra = [cells[-1]]
        for column in self.vacant:
            if cells[column].strip():
                raise BadRow(f"column {column + 1} has a value but no header. Give the column a name.")
        return Cut(row.number, [cells[column].strip() for column in self.labels], spectra)

    def _trimmed(self, text: str) -> str:
        count = text.count(SEPARATOR) + 1
        kept, *surplus = text.rsplit(SEPARATOR, max(count - self.width, 0))
        # A lost or extra cell always shows at the end of a spectrum, but in a lab sheet it may shift values unseen.
        if (
            count < self.width
            or "".join(surplus).strip()
            or (self._tail is None and count not in self.cell_counts)
        ):
            expected = self.header.text.count(SEPARATOR) + 1
            found = f"it has {count} cells, and the header has {expected}"
            raise BadRow(
                f"{'it has a value beyond the last header' if count == expected else found}. "
                "Look for a missing cell, or for a separator inside a value, and correct the row."
            )
        return kept


def plan_table(sheet: Sheet, header: Row, below: list[Row], options: Options, part: str = "") -> Plan:
    """Plan from a header and the first rows below it."""
    grid = [row.cells() for row in below]
    if _lacks_corner(header.cells(), grid):
        header = Row(header.number, SEPARATOR + header.text)
    headers = header.cells()
    used = [column for column, name in enumerate(headers) if name or any(_column(grid, column))]
    notation = Notation.of(_spectral_cells(headers, grid), options.mark, sheet.usual_mark)
    found = find_channels(headers, notation.mark)
    _require_header(header, found, grid, notation)
    spectral = {column for each in found for column in each.columns}
    labels = [column for column in used if column not in spectral]
    require_at_most(len(labels), limits.MAX_OTHER_COLUMNS, "columns besides the spectrum")
    chosen = choose_channels(found, options.block)
    if len(chosen) < len(found):
        note(f"{sheet.source}: read the spectrum columns '{chosen[0].name}', and not the other spectra.")
    marks = evident_marks(cell for column in labels for cell in _column(grid, column))
    marks |= evident_marks(_spectral_cells(headers, grid))
    plan = Plan(
        source=sheet.source,
        part=part or sheet.part,
        header=header,
        width=used[-1] + 1,
        cell_counts=frozenset({len(headers), mode(map(len, grid or [headers]))}),
        labels=labels,
        names=distinct_names(headers[column] for column in labels),
        vacant=sorted(set(range(used[-1])) - set(used)),
        channels=[replace(each, axis=scaled(each.axis, options.axis_factor)) for each in chosen],
        notation=notation,
        decimal=options.mark or _settled_mark(marks, sheet.usual_mark),
    )
    return replace(plan, channels_by_instrument=_channels_by_instrument(plan, below))


def _column(grid: list[list[str]], column: int) -> list[str]:
    return [cells[column] for cells in grid if column < len(cells)]


def _spectral_cells(headers: list[str], grid: list[list[str]]) -> list[str]:
    columns = [column for each in find_channels(headers) for column in each.columns]
    spread = columns[:: 1 + len(columns) * len(grid) // PROBED_CELLS]
    return [cell for column in spread for cell in _column(grid, column)]


def _settled_mark(marks: set[str], usual: str | None) -> str | None:
    if usual == ".":
        return None if "," in marks else "."
    return marks.pop() if len(marks) == 1 else None


def _lacks_corner(headers: list[str], grid: list[list[str]]) -> bool:
    """Whether the rows start with a name that has no cell in the header, as R writes them."""
    if (
        not grid
        or any(len(cells) != len(headers) + 1 for cells in grid)
        or not any(cells[-1] for cells in grid)
    ):
        return False
    names = _column(grid, 0)
    if names == [str(number + 1) for number in range(len(grid))] and len(grid) > 2:
        return not any(word in headers[0].lower() for word in ("id", "sample")) or not is_number(grid[0][1])
    return not any(map(is_number, names)) and any(each.columns[0] == 0 for each in find_channels(headers))


def _require_header(header: Row, found: list[Channels], grid: list[list[str]], notation: Notation) -> None:
    """Refuse a table whose first row is already values."""
    cells = header.cells()
    if found:
        lacking = not found[0].name and _like_values(found[0], grid, notation) and "axis_unit" not in cells
    else:
        numbers = [cell for cell in cells if is_number(cell)]
        lacking = len(numbers) == extent(cells) or (
            2 * len(numbers) >= len(cells) - 1 and bool(evident_marks(numbers))
        )
    if lacking:
        raise InputError(
            f"Row {header.number} holds values where the header should be: {header.quoted()}. "
            "Add a first row with the column names and, above spectra, their wavelengths or wavenumbers."
        )


def _like_values(channels: Channels, grid: list[list[str]], notation: Notation) -> bool:
    positions = channels.axis.positions
    plausible = positions.min() >= LOWEST_POSITION or not np.any(positions % 1)
    if is_monotonic(positions) and (plausible or np.ptp(positions) > LOWEST_POSITION):
        return False
    middle = len(positions) // 2
    below = np.array([notation.number(cell) for cell in _column(grid, channels.columns[middle])])
    alike = np.any(np.abs(below - positions[middle]) <= abs(positions[middle]) / 2)
    return bool(alike or not (plausible or is_monotonic(positions)))


def _channels_by_instrument(plan: Plan, rows: list[Row]) -> dict[str, Mask]:
    """The channels that each named instrument fills, where they differ."""
    if len(plan.channels) != 1 or not any(name.lower() in INSTRUMENT_HEADERS for name in plan.names):
        return {}
    filled: dict[str, Mask] = {}
    for row in rows:
        try:
            cut = plan.cut(row)
        except BadRow:
            continue
        used = np.array([cell.strip().lower() not in MISSING for cell in cut.spectra[0].split(SEPARATOR)])
        if used.any():
            filled[plan.instrument_of(cut)] = used | filled.get(plan.instrument_of(cut), False)
    # A lone empty cell is a fault in a scan, and not another axis.
    return {name: used for name, used in filled.items() if len(filled) > 1 and np.sum(~used) > 1}
