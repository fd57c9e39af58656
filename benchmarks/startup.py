"""Start-up, as ratios of whole processes: `python benchmarks/startup.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tables import write_scans
from timing import Ratios, process, specbase

from specbase import Library
from specbase.simulation import simulate

REPEATS = 9


def compare(ratios, job, command, imports):
    """Each run of ours follows one of theirs, so that both meet the same machine."""
    runs = [(process("-c", f"import {imports}")[0], specbase(*command)[0]) for _ in range(REPEATS)]
    theirs, ours = map(min, zip(*runs, strict=True))
    ratios.add(f"{job}, against 3 × import {imports}", ours, 3 * theirs, 1)


if __name__ == "__main__":
    table = Ratios("allowed")
    compare(table, "--help", ["--help"], "typer")
    with TemporaryDirectory() as name:
        folder, simulated = Path(name), simulate(1940, scans=1)
        library = Library(folder / "library")
        library.import_files([write_scans(folder / "old.csv", simulated, slice(940), **simulated.references)])
        library.calibrate("grass")
        new = write_scans(folder / "new.csv", simulated, slice(940, None))
        predict = ["predict", "grass", new, "-o", folder / "out.csv", "-L", library.path]
        compare(table, "predict 1,000", predict, "numpy, h5py, sqlmodel")
