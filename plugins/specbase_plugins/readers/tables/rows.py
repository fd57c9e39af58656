"""A row per scan, or per sample in a lab sheet."""

from collections.abc import Iterator
from itertools import chain, takewhile

import numpy as np

from specbase.plugin import Batch, Floats, Indices, InputError, Mask, Spectra
from specbase_plugins.readers.tables.headers import Channels
from specbase_plugins.readers.tables.margins import sample_rows
from specbase_plugins.readers.tables.numbers import MISSING, describe_fault
from specbase_plugins.readers.tables.plan import Cut, Plan, plan_table
from specbase_plugins.readers.tables.sheet import SEPARATOR, BadRow, Options, Row, Sheet, take

BATCH_BYTES = 32 * 2**20
BATCH_ROWS = 50_000
PLANNED_ROWS = 200


def read_rows(sheet: Sheet, header: Row, first: list[Row], options: Options) -> Iterator[Batch]:
    """Read the `first` rows below a header, which show how the table is written, and then the rest."""
    rows = sample_rows(sheet, header, chain(first, sheet.rows))
    block = take(rows, len(first), 2**30)
    if not block:
        raise InputError(
            f"It has no rows below its header, {header.quoted()}. Check that it is the right file."
        )
    plan = plan_table(sheet, header, block, options)
    if any(map(plan.is_header, block)):
        plan = plan_table(sheet, header, _until_header(plan, block), options)
    most_rows = min(BATCH_ROWS, BATCH_BYTES // (8 * plan.width) + 1)
    block += take(rows, most_rows, BATCH_BYTES)
    while block:
        # Files that were pasted together repeat the header, perhaps with another axis.
        stop = next((index for index, row in enumerate(block) if plan.is_header(row)), len(block))
        yield from _batches(plan, block[:stop])
        repeat, block = block[stop : stop + 1], block[stop + 1 :] or take(rows, most_rows, BATCH_BYTES)
        if repeat and repeat[0].cells() != plan.header.cells():
            part = f"{sheet.part} from row {repeat[0].number}".strip()
            plan = plan_table(sheet, repeat[0], _until_header(plan, block), options, part)


def _until_header(plan: Plan, rows: list[Row]) -> list[Row]:
    return list(takewhile(lambda row: not plan.is_header(row), rows[:PLANNED_ROWS]))


def _batches(plan: Plan, rows: list[Row]) -> Iterator[Batch]:
    cuts, refused = [], []
    for row in rows:
        try:
            cuts.append(plan.cut(row))
        except BadRow as fault:
            refused.append(f"{plan.source}, row {row.number}: {fault}")
    scanned = np.zeros(len(cuts), dtype=bool)
    for index, channels in enumerate(plan.channels):
        lines = [cut.spectra[index] for cut in cuts]
        present = np.array([not _is_blank(line) for line in lines], dtype=bool)
        scanned |= present
        kept = np.flatnonzero(present)
        yield from _scans(plan, channels, [cuts[row] for row in kept], [lines[row] for row in kept])
    waiting = [cuts[row] for row in np.flatnonzero(~scanned)]
    if waiting or refused:
        yield _batch(plan, waiting, None, refused)


def _is_blank(line: str) -> bool:
    if line[:20].lstrip()[:1].isdigit():
        return False
    return all(cell.strip().lower() in MISSING for cell in set(line.split(SEPARATOR)))


def _scans(plan: Plan, channels: Channels, cuts: list[Cut], lines: list[str]) -> Iterator[Batch]:
    values = plan.notation.matrix(lines, len(channels.columns))
    for rows, used in _by_instrument(plan, cuts, values):
        part = values if len(rows) == len(values) and used.all() else values[np.ix_(rows, used)]
        finite = np.isfinite(part)
        good = finite.all(axis=1)
        refused = []
        for row, faults in zip(rows[~good], ~finite[~good], strict=True):
            channel = np.flatnonzero(used)[faults.argmax()]
            header = plan.header.cells()[channels.columns[channel]]
            fault = describe_fault(lines[row].split(SEPARATOR)[channel].strip())
            refused.append(f"{plan.source}, row {cuts[row].number}, column '{header}': {fault}")
        positions, unit = channels.axis
        spectra = Spectra(part[good] if refused else part, positions[used], unit, channels.signal)
        yield _batch(plan, [cuts[row] for row in rows[good]], spectra if good.any() else None, refused)


def _by_instrument(plan: Plan, cuts: list[Cut], values: Floats) -> Iterator[tuple[Indices, Mask]]:
    """The rows of each axis, with its channels. In a table of several instruments, each fills only its own."""
    everything = np.ones(values.shape[1], dtype=bool)
    own = plan.channels_by_instrument if len(plan.channels) == 1 else {}
    if not own:
        if cuts:
            yield np.arange(len(cuts)), everything
        return
    groups: dict[str | None, list[int]] = {}
    for row, cut in enumerate(cuts):
        name = plan.instrument_of(cut)
        fits = name in own and np.isnan(values[row, ~own[name]]).all()
        groups.setdefault(name if fits else None, []).append(row)
    for key, rows in groups.items():
        yield np.array(rows), everything if key is None else own[key]


def _batch(plan: Plan, cuts: list[Cut], spectra: Spectra | None, refused: list[str]) -> Batch:
    return Batch(
        rows=[cut.number for cut in cuts],
        spectra=spectra,
        columns={name: [cut.labels[index] for cut in cuts] for index, name in enumerate(plan.names)},
        decimal=plan.decimal,
        part=plan.part,
        refused=refused,
    )
