"""Import speed as ratios of whole processes: `python benchmarks/importing.py [ROWS [CHANNELS]]`.

The spectra are simulated. Peak memory is given where the system reports it for a child process.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from specbase import Library

DAILY_IMPORTS = 5


def write_scans(path, first, rows, channels):
    random = np.random.default_rng(first)
    shape = 0.6 + 0.3 * np.sin(np.linspace(0, 9, channels))
    with path.open("w", encoding="utf-8") as stream:
        print("sample_id,farm,date,CP,NDF", *range(1100, 1100 + 2 * channels, 2), sep=",", file=stream)
        numbers = ",".join(["%.6f"] * channels)
        for row in range(first, first + rows):
            spectrum = shape * random.uniform(0.8, 1.2) + random.normal(0, 0.01, channels)
            labels = f"S{row:07d},F{row % 7},2021-{1 + row % 12:02d}-{1 + row % 28:02d}"
            values = f"{random.uniform(4, 20):.2f},{random.uniform(50, 80):.2f}"
            print(labels, values, numbers % tuple(spectrum.tolist()), sep=",", file=stream)


def measure(*arguments):
    """Seconds and peak megabytes of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    megabytes = float("nan")
    if sys.platform == "linux":
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, megabytes = os.waitstatus_to_exitcode(status), usage.ru_maxrss * 1024 / 1e6
    if process.wait():
        sys.exit(f"Failed: {arguments}")
    return time.perf_counter() - start, megabytes


def import_into(library, file):
    return measure("-m", "specbase", "import", file, "-L", library)


def main(rows=100_000, channels=700):
    with TemporaryDirectory() as name:
        folder = Path(name)
        large = folder / "large.csv"
        write_scans(large, 0, rows, channels)
        theirs, their_peak = measure("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", large)
        ours, our_peak = import_into(folder / "large", large)
        print(f"{rows:,} × {channels}, {large.stat().st_size / 1e6:.0f} MB of CSV")
        print(f"pandas.read_csv  {theirs:6.2f} s  {their_peak:5.0f} MB")
        print(f"specbase import  {ours:6.2f} s  {our_peak:5.0f} MB  (target: 700 MB)")
        print(f"ratio            {ours / theirs:6.2f}    (target: 2.5)")
        to_large, to_empty = [], []
        for day in range(DAILY_IMPORTS):
            write_scans(folder / "ten.csv", rows + 10 * day, 10, channels)
            to_large.append(import_into(folder / "large", folder / "ten.csv")[0])
            to_empty.append(import_into(Library.create(folder / f"empty{day}").path, folder / "ten.csv")[0])
        print(f"ten scans, into an empty library  {median(to_empty):5.2f} s  (median of {DAILY_IMPORTS})")
        print(f"ten scans, into the large one     {median(to_large):5.2f} s")
        print(f"ratio                             {median(to_large) / median(to_empty):5.2f}    (target: 1.5)")
        if Library.open(folder / "large").status().scans != rows + 10 * DAILY_IMPORTS:
            sys.exit("The library does not hold every scan.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
