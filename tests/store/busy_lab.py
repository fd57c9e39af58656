"""Writes to a library without pause, and prints each revision once it is acknowledged."""

import sys
from pathlib import Path

from specbase import Library
from store.labfiles import scans

SAMPLES_A_DAY = 20


def is_edit(revision):
    return revision % 3 == 0


def day_ids(revision):
    return [f"{revision}-{number}" for number in range(SAMPLES_A_DAY)]


def import_day(library, day):
    rows = [f"{key},{day}.5" for key in day_ids(day)]
    return library.import_files(scans(library.path.parent / f"day{day}.csv", "sample_id,CP", *rows))


def work_until_killed(library):
    """Each revision's content follows from its number."""
    revision = library.status().revision
    while True:
        if is_edit(revision + 1):
            revision = library.edit.set(day_ids(1), {"CP": revision + 1}).revision
        else:
            revision = import_day(library, revision + 1).revision
        print(revision, flush=True)
        if is_edit(revision):
            library.compact()


if __name__ == "__main__":
    library = Library.open(Path(sys.argv[1]))
    if not sys.argv[2:]:
        work_until_killed(library)
    for day in map(int, sys.argv[2:]):
        import_day(library, day)
        if day % 4 == 0:
            library.compact()
