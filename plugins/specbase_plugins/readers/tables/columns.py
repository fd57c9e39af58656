"""A column per scan, with the axis down the first column. Two columns are one spectrum."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import numpy as np

from specbase.plugin import Batch, Floats, InputError, Spectra, name_some
from specbase_plugins.readers.guards import require_channels, require_loadable
from specbase_plugins.readers.labels import distinct_names, labelled_axis, names_axis, stated_signal
from specbase_plugins.readers.tables.headers import scaled
from specbase_plugins.readers.tables.numbers import MISSING, Notation, describe_fault, is_number
from specbase_plugins.readers.tables.sheet import SEPARATOR, Options, Row, Sheet, extent

PROBED_CELLS = 4000
SAMPLED_ROWS = 20


def read_columns(sheet: Sheet, rows: Iterable[Row], margin: int, options: Options) -> Iterator[Batch]:
    """Read a whole sheet whose first `margin` columns are empty."""
    above, body, below = _sections(rows, margin)
    width = max(mode(extent(row.cells()) for row in body[:SAMPLED_ROWS]), 2)
    if above and above[-1].text.count(SEPARATOR) == body[0].text.count(SEPARATOR):
        width = max(width, extent(above[-1].cells()))
    headings = _headings(sheet, above, below, width)
    cells = [cell for row in body[:: 1 + len(body) * width // PROBED_CELLS] for cell in row.cells()]
    notation = Notation.of(cells, options.mark, sheet.usual_mark)
    values = notation.matrix([_fitted(row, width) for row in body], width)
    table = _Table(sheet, headings, body, values, margin, options, notation)
    titles = table.titles
    starts = [0, *(column for column in range(2, width) if names_axis(titles[column]))]
    for start, stop in pairwise([*starts, width]):
        yield table.scans(start, stop)


def _sections(rows: Iterable[Row], margin: int) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows above the numbers, those from the first number to the last, and those below."""
    kept, numbered, size = [], [], 0
    for row in rows:
        *outside, text = row.text.split(SEPARATOR, margin)
        if "".join(outside).strip():
            raise InputError(f"Row {row.number} has a value to the left of the axis. Remove it.")
        size += len(text)
        require_loadable(size)
        if SEPARATOR in text and is_number(text.strip().partition(SEPARATOR)[0].strip()):
            numbered.append(len(kept))
            require_channels(len(numbered))
        kept.append(Row(row.number, text))
    # A header of sample numbers under an empty corner starts with a number too.
    while numbered and not kept[numbered[0]].cells()[0]:
        numbered.pop(0)
    if not numbered:
        raise InputError("Its first column has no wavelengths or wavenumbers. Check --layout.")
    start, stop = numbered[0], numbered[-1] + 1
    if stop < len(kept) and is_number(kept[stop].text.strip()):
        stop += 1  # a last row that was cut short, and not a footer
    return kept[:start], kept[start:stop], kept[stop:]


def _headings(sheet: Sheet, above: list[Row], below: list[Row], width: int) -> list[list[str]]:
    """The rows that say something about each scan, of which the first names it."""

    def describes_scans(row: Row) -> bool:
        cells = row.cells()
        if width == 2:
            return row is above[-1] and extent(cells) == 2 if above else False
        return len(cells) >= width >= extent(cells) and (
            extent(cells) > 2 or (bool(above) and row.number > above[0].number and extent(above[0].cells()) > 2)
        )

    sheet.note_skipped([row for row in above if not describes_scans(row)], "above")
    sheet.note_skipped([row for row in below if not describes_scans(row)], "below")
    return [row.cells()[:width] for row in above + below if describes_scans(row)]


def _fitted(row: Row, width: int) -> str:
    count = row.text.count(SEPARATOR) + 1
    kept, *surplus = row.text.rsplit(SEPARATOR, max(count - width, 0))
    if count < width or "".join(surplus).strip():
        raise InputError(
            f"Row {row.number} ({row.quoted()}) has {count} cells, and the table has {width} columns. Correct the row."
        )
    return kept


@dataclass(frozen=True, eq=False)
class _Table:
    """The parsed sheet. `values` is (rows, columns), with NaN where a cell is not a number."""

    sheet: Sheet
    headings: list[list[str]]
    body: list[Row]
    values: Floats
    margin: int
    options: Options
    notation: Notation

    @property
    def titles(self) -> list[str]:
        """The heading that names the axis, or else the first."""
        default = self.headings[0] if self.headings else [""] * self.values.shape[1]
        return next((cells for cells in self.headings if names_axis(cells[0])), default)

    def scans(self, start: int, stop: int) -> Batch:
        """The scans in the columns after the axis at `start`."""
        length = self._axis_length(start, stop)
        titles = self.titles
        positions, unit = scaled(
            labelled_axis(self.values[:length, start], titles[start]), self.options.axis_factor
        )
        good, refused = [], []
        for column in range(start + 1, stop):
            faults = np.flatnonzero(~np.isfinite(self.values[:length, column]))
            if not faults.size:
                good.append(column)
            elif titles[column] or faults.size < length or not self._is_empty(column, 0):
                refused.append(self._describe(faults[0], column))
        signals = {stated_signal(titles[column]) for column in good}
        if len(signals - {"unknown"}) > 1 or (len(signals) > 1 and any(map(self._names_quantity, good))):
            good = [self._chosen(good)]
            signals = {stated_signal(titles[good[0]])}
        signal = signals.pop() if len(signals) == 1 else "unknown"
        labels = [
            cells for cells in self.headings if cells is not titles or (cells[0] and not names_axis(cells[0]))
        ]
        named = any(re.search(r"sample|^id$", cells[0].lower()) for cells in labels)
        columns = {
            name: [cells[column] for column in good]
            for name, cells in zip(distinct_names(cells[0] for cells in labels), labels, strict=True)
        }
        alone = self.values.shape[1] == 2 or (len(good) == 1 and self._names_quantity(good[0]))
        return Batch(
            rows=[self.margin + column + 1 for column in good],
            spectra=Spectra(self.values[:length, good].T, positions, unit, signal) if good else None,
            ids=None if named else [self._id(column, alone) for column in good],
            columns=columns,
            decimal=self.options.mark,
            part=self.sheet.part,
            refused=refused,
        )

    def _names_quantity(self, column: int) -> bool:
        """Whether a header is a word such as Absorbance, and not the name of a sample."""
        title = self.titles[column]
        return stated_signal(title) != "unknown" and not re.search(r"[0-9](?!0?\W*1?\s?/)", title)

    def _chosen(self, columns: list[int]) -> int:
        """The one column to read where the columns are different quantities of one sample."""
        titles = self.titles
        for column in columns:
            if titles[column].lower() == (self.options.block or "").lower():
                return column
        names = name_some(f"'{titles[column]}'" for column in columns)
        raise InputError(f"Its columns hold different signals: {names}. Choose one with --block.")

    def _id(self, column: int, alone: bool) -> str:
        title = self.titles[column]
        if not alone:
            return title or f"{self.sheet.stem}:{column}"
        # Any word may stand above a lone spectrum, and as an id it would merge a folder into one sample.
        is_id = re.search(r"[0-9]", title) and stated_signal(title) == "unknown"
        if is_id and not re.fullmatch(r"(?:y|v|col\w*|spectrum|scan|series)?\W?[012]", title.lower()):
            return title
        return f"{self.sheet.stem}:{self.sheet.part}" if self.sheet.part else self.sheet.stem

    def _axis_length(self, start: int, stop: int) -> int:
        """Where axes stand side by side, the shorter ones end early."""
        faults = np.flatnonzero(~np.isfinite(self.values[:, start]))
        if not faults.size:
            return len(self.values)
        if faults[0] and all(self._is_empty(column, faults[0]) for column in range(start, stop)):
            return int(faults[0])
        raise InputError(self._describe(faults[0], start))

    def _is_empty(self, column: int, first_row: int) -> bool:
        return all(self._cell(row, column).lower() in MISSING for row in range(first_row, len(self.body)))

    def _cell(self, row: int, column: int) -> str:
        return self.body[row].text.split(SEPARATOR, column + 1)[column].strip()

    def _describe(self, row: int, column: int) -> str:
        name = f"'{self.titles[column]}'" if self.titles[column] else self.margin + column + 1
        fault = describe_fault(self._cell(row, column))
        return f"{self.sheet.source}, row {self.body[row].number}, column {name}: {fault}"
