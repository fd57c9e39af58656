"""Parquet tables, with a column per channel or each spectrum as a list."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from specbase.plugin import Batch, Floats, InputError, Reader, limits, name_some
from specbase_plugins.readers.guards import import_extra, reading, require_at_most, require_unpackable
from specbase_plugins.readers.labels import Axis, distinct_names, labelled_axis, names_axis, stated_signal
from specbase_plugins.readers.scans import BATCH_VALUES, Scan, channel_numbers, in_batches
from specbase_plugins.readers.tables.headers import Channels, choose_channels, find_channels, scaled
from specbase_plugins.readers.tables.sheet import cell_text

PANDAS_INDEX = "__index_level_0__"
LIST_BATCH_ROWS = 2000


class Parquet(Reader):
    """Spectra or a lab sheet in Parquet. Needs the `parquet` extra."""

    name: ClassVar[str] = "parquet"

    axis_factor: float | None = Field(None, gt=0, description="Multiplies the axis, as for MilkoScan pins")
    block: str | None = Field(None, description="Which spectrum to read, where a row has several")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(b"PAR1") and not head[4:5].isalnum() and head[4:5] not in b",;\t _-."

    def read(self, path: Path) -> Iterator[Batch]:
        library = import_extra("pyarrow.parquet", "parquet", path)
        with reading(path, "a Parquet file"), path.open("rb") as stream:
            file = library.ParquetFile(stream)
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            require_unpackable(sum(group.total_byte_size for group in groups), path.stat().st_size)
            if not file.metadata.num_rows:
                raise InputError("It has no rows. Check that it is the right file.")
            yield from in_batches(path, self._scans(file))

    def _scans(self, file: Any) -> Iterator[Scan]:
        names = file.schema_arrow.names
        found = find_channels(names)
        lists = [index for index, field in enumerate(file.schema_arrow) if _is_number_list(field.type)]
        spectral = {*lists, *(column for each in found for column in each.columns)}
        labels = sorted(
            set(range(len(names))) - spectral, key=lambda column: (names[column] != PANDAS_INDEX, column)
        )
        require_at_most(len(labels), limits.MAX_OTHER_COLUMNS, "columns besides the spectrum")
        headers = distinct_names(names[column].replace(PANDAS_INDEX, "").strip() for column in labels)
        wide = choose_channels(found, self.block)
        number = 0
        for table in file.iter_batches(min(LIST_BATCH_ROWS, BATCH_VALUES // len(names) + 1), use_threads=False):
            texts = [_texts(table.column(column)) for column in labels]
            sources = [self._wide(table, channels) for channels in wide] + self._listed(table, lists)
            rows = [
                Scan(
                    number=number + row + 1,
                    id=None,
                    axis=None,
                    columns={name: cells[row] for name, cells in zip(headers, texts, strict=True)},
                )
                for row in range(table.num_rows)
            ]
            yield from _combined(rows, sources)
            number += table.num_rows

    def _wide(self, table: Any, channels: Channels) -> list[Scan]:
        values = np.column_stack([_floats(table.column(column)) for column in channels.columns])
        axis = scaled(channels.axis, self.axis_factor)
        return [Scan(id=None, axis=axis, values=row, signal=channels.signal) for row in values]

    def _listed(self, table: Any, lists: list[int]) -> list[list[Scan]]:
        names = [table.schema.names[column] for column in lists]
        axes = [name for name in names if names_axis(name)]
        spectra = [name for name in names if name not in axes[:1]]
        if not spectra:
            return []
        chosen = spectra if len(spectra) == 1 else [name for name in spectra if name == self.block]
        if not chosen:
            raise InputError(f"It has several list columns. Give --block one of: {name_some(spectra)}.")
        scans = []
        for row, cell in enumerate(table.column(chosen[0])):
            values = _floats(cell.values) if cell.is_valid else np.empty(0)
            axis = None
            if values.size:
                axis = (
                    _listed_axis(table.column(axes[0])[row], axes[0], values.size)
                    if axes
                    else channel_numbers(values.size)
                )
                axis = scaled(axis, self.axis_factor)
            scans.append(Scan(id=None, axis=axis, values=values, signal=stated_signal(chosen[0])))
        return [scans]


def _combined(rows: list[Scan], sources: list[list[Scan]]) -> Iterator[Scan]:
    """Each spectrum with its row's cells, and then the rows that have none."""
    waiting = dict(enumerate(rows))
    for source in sources:
        for index, scan in enumerate(source):
            if not np.isnan(scan.values).all():
                waiting.pop(index, None)
                yield replace(scan, number=rows[index].number, columns=rows[index].columns)
    yield from waiting.values()


def _listed_axis(cell: Any, name: str, channels: int) -> Axis:
    if not cell.is_valid or len(cell) != channels:
        raise InputError(f"A row has {channels} values, and its '{name}' has another length. Correct the row.")
    return labelled_axis(_floats(cell.values), name)


def _is_number_list(column_type: Any) -> bool:
    from pyarrow import types

    is_list = (
        types.is_list(column_type) or types.is_large_list(column_type) or types.is_fixed_size_list(column_type)
    )
    return bool(
        is_list and (types.is_floating(column_type.value_type) or types.is_integer(column_type.value_type))
    )


def _floats(column: Any) -> Floats:
    return np.asarray(column.cast("float64").to_numpy(zero_copy_only=False))


def _texts(column: Any) -> list[str]:
    if column.type == "float32":
        column = column.cast("string")  # 12.3, and not 12.300000190734863
    return ["" if text == "nan" else text for text in map(cell_text, column.to_pylist())]
