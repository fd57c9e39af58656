"""Import speed as ratios of whole processes: `python benchmarks/importing.py [ROWS [CHANNELS]]`."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tables import write_scans
from timing import Ratios, process, specbase

from specbase import Library
from specbase.simulation import simulate

DAILY_IMPORTS = 5


def write_files(folder, rows, channels):
    simulated = simulate(rows + 10 * DAILY_IMPORTS, channels, scans=1)
    parts = [slice(rows), *(slice(start, start + 10) for start in range(rows, len(simulated.samples), 10))]
    return [
        write_scans(folder / f"{n}.csv", simulated, part, **simulated.references)
        for n, part in enumerate(parts)
    ]


def main(folder, rows=100_000, channels=700):
    large, *daily = write_files(folder, rows, channels)
    ratios, library = Ratios("allowed"), folder / "large"
    theirs, their_peak, _ = process("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", large)
    ours, peak, _ = specbase("import", large, "-L", library)
    ratios.add(f"{rows:,} × {channels} simulated, against 2.5 × pandas.read_csv", ours, 2.5 * theirs, 1)
    to_large = median(specbase("import", file, "-L", library)[0] for file in daily)
    to_empty = median(
        specbase("import", file, "-L", Library.create(folder / file.stem).path)[0] for file in daily
    )
    ratios.add("ten more scans, against 1.5 × into an empty library", to_large, 1.5 * to_empty, 1)
    print(f"Peak memory: {peak:.0f} MB (target: 700 MB); pandas: {their_peak:.0f} MB")
    if Library.open(library).status().scans != rows + 10 * DAILY_IMPORTS:
        sys.exit("The library does not hold every scan.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *map(int, sys.argv[1:]))
