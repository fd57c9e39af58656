"""Small simulated tables for the tests of the store and the importer."""

import csv
import zlib

import numpy as np

AXIS = [str(position) for position in range(1100, 1160, 2)]


def spectrum(name):
    """An absorbance-like spectrum that depends only on its name."""
    random = np.random.default_rng(zlib.crc32(str(name).encode()))
    return np.linspace(0.3, 0.9, len(AXIS)) + random.normal(0, 0.01, len(AXIS))


def sheet(path, *rows):
    """A table from rows that are lists, or texts with commas."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
    return path


def scans(path, header, *rows, salt="", convert=lambda values: values, axis=AXIS):
    """A table of scans. The nth row with an id always has the same spectrum, unless `salt` differs."""
    cells = [row.split(",") if isinstance(row, str) else list(row) for row in rows]
    repeats = [[other[0] for other in cells[:index]].count(row[0]) for index, row in enumerate(cells)]
    values = [convert(spectrum(f"{row[0]}/{n}{salt}")).tolist() for row, n in zip(cells, repeats, strict=True)]
    return sheet(path, header.split(",") + axis, *(row + own for row, own in zip(cells, values, strict=True)))


def exported(library, folder, **options):
    """The text of each CSV file that the library exports."""
    files = library.export(folder / "exported.csv", **options).files
    return {file.instrument: (folder / file.path).read_text(encoding="utf-8") for file in files}


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def values_of(library, name, **options):
    """A column by sample id, without the samples that lack it."""
    cells = {
        one.sample_id: (one.fields | one.values | one.remarks) for one in library.samples(**options).samples
    }
    return {key: row[name] for key, row in cells.items() if name in row}
