"""Works out from a sheet's first rows where its table starts and which way round it is."""

import re
from collections.abc import Iterator
from itertools import chain
from statistics import median_low

import numpy as np

from specbase.plugin import Batch, Floats, InputError
from specbase_plugins.readers.labels import names_axis
from specbase_plugins.readers.tables.columns import read_columns
from specbase_plugins.readers.tables.headers import LOWEST_POSITION, SEVERAL, find_channels, is_monotonic
from specbase_plugins.readers.tables.numbers import Notation, evident_marks, is_number
from specbase_plugins.readers.tables.rows import read_rows
from specbase_plugins.readers.tables.sheet import Options, Sheet, extent, take

PROBED_ROWS = 200
PROBED_CHARACTERS = 2**19
PROBED_COLUMNS = 60
MUCH_SMOOTHER = 3

_ID_WORD = re.compile(r"sample|(?<![a-z])(id|no|nr|name|code|number|year)(?![a-z])")

Grid = list[list[str]]


def read_sheet(sheet: Sheet, options: Options) -> Iterator[Batch]:
    """The batches of a sheet in any layout."""
    first = take(sheet.rows, 2 * SEVERAL, 2**26)
    first += take(sheet.rows, PROBED_ROWS, PROBED_CHARACTERS)
    if not first:
        raise InputError("It is empty. Check that the file was saved, or copy it again.")
    grid = [row.cells() for row in first]
    margin = min(next(index for index, cell in enumerate(cells) if cell) for cells in grid)
    grid = [cells[margin:] for cells in grid]
    if options.layout == "columns" or (options.layout is None and _has_column_per_scan(grid)):
        yield from read_columns(sheet, chain(first, sheet.rows), margin, options)
        return
    start = _header_row(grid)
    sheet.note_skipped(first[:start], "above")
    yield from read_rows(sheet, first[start:], options)


def _header_row(grid: Grid) -> int:
    """The first row that is as wide as the table. Those above it are titles."""
    width = median_low(extent(cells) for cells in grid[len(grid) // 2 :])

    def is_heading(cells: list[str]) -> bool:
        filled = sum(map(bool, cells))
        setting = filled <= 2 and cells[0].endswith((":", "="))
        return 2 * filled >= width and not setting and (filled > 1 or width == 1 or not cells[0])

    headings = [index for index, cells in enumerate(grid) if is_heading(cells)] or [0]
    start = next((index for index in headings if extent(grid[index]) >= width), headings[0])
    # A header is narrower than its rows when the first or last column has no name.
    above = grid[start - 1]
    if start - 1 in headings and not _is_header(grid[start]) and _is_header(above):
        return start - 1
    return start


def _is_header(cells: list[str]) -> bool:
    found = find_channels(cells)
    if found:
        return any(each.name or is_monotonic(each.axis.positions) for each in found) and not any(
            each.axis.positions.max() < SEVERAL - 1 for each in found
        )
    return not any(map(is_number, cells))


def _has_column_per_scan(grid: Grid) -> bool:
    start, stop = _numbered_rows(grid)
    if stop - start < 2:
        return False
    header = grid[start - 1] if start else None
    if (
        header
        and names_axis(header[0])
        and not any(len(each.columns) > SEVERAL and names_axis(each.name) for each in find_channels(header))
    ):
        return True
    numbers = _numbers(grid[start:stop])
    positions, values = numbers[:, 0], numbers[:, 1:]
    if len(positions) < SEVERAL or not values.size or np.isnan(values).mean() > 0.5:
        return False
    if not (is_monotonic(positions) and positions.min() >= LOWEST_POSITION):
        return False
    return _judge_by_shape(grid[:start], positions, values)


def _judge_by_shape(above: Grid, positions: Floats, values: Floats) -> bool:
    """Whether a first column of rising numbers is an axis, and not sample numbers."""
    down, across = _roughness(values), _roughness(values.T)
    steps = np.abs(np.diff(positions))
    smooth = down * MUCH_SMOOTHER < _spread(values)
    like_axis = bool(np.any(positions % 1) or (steps.min() > 1 and steps.max() == steps.min()))
    headers = [
        cells for cells in above if extent(cells) > min(values.shape[1], 2) or len(cells) == values.shape[1] + 1
    ]
    corner = headers[-1][0].lower() if headers else None
    if corner and _ID_WORD.search(corner) and not (like_axis and smooth):
        return False
    if headers and any(each.axis.positions.min() >= LOWEST_POSITION for each in find_channels(headers[-1])):
        if corner or across * MUCH_SMOOTHER < down:
            return False
        if down * MUCH_SMOOTHER < across:
            return True
    elif like_axis or (smooth and corner in (None, "", "x")):
        return True
    elif headers and not smooth:
        return False
    raise InputError(
        f"Its first column ({positions[0]:g}, {positions[1]:g} …) may be an axis or sample numbers. "
        "Add --layout columns if each column is a scan, or --layout rows if each row is a sample."
    )


def _numbered_rows(grid: Grid) -> tuple[int, int]:
    """The longest run of rows that start with a number and have more cells."""
    numbered = [False, *(is_number(cells[0]) and len(cells) > 1 for cells in grid), False]
    runs = np.flatnonzero(np.diff(numbered)).reshape(-1, 2).tolist()
    start, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    return start, stop


def _numbers(grid: Grid) -> Floats:
    width = min(median_low(extent(cells) for cells in grid), PROBED_COLUMNS)
    padded = [(cells[:width] + [""] * width)[:width] for cells in grid]
    notation = Notation(max(evident_marks(chain(*padded)), default="."), certain=True)
    return np.array([[notation.number(cell) for cell in cells] for cells in padded])


def _roughness(values: Floats) -> float:
    """The typical second difference down the columns, which is small along a spectrum."""
    return _typical(np.diff(values, 2, axis=0))


def _spread(values: Floats) -> float:
    """The typical difference between rows that are far apart."""
    return _typical(values - np.roll(values, len(values) // 2, axis=0))


def _typical(differences: Floats) -> float:
    finite = np.abs(differences[np.isfinite(differences)])
    return float(finite.mean()) if finite.size else np.nan
