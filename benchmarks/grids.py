"""Grids and cross-validation against ikpls: `python benchmarks/grids.py`. The ikpls loop takes minutes."""

import contextlib
import io
import json
import logging
import time
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastCrossValidation
from ikpls.numpy import PLS
from peers import local_loop
from tables import fifteen_constituents, write_scans
from timing import Ratios, best_of, specbase

from specbase import Library
from specbase.methods.recipe import parse_chain
from specbase.simulation import simulate

DERIVATIVES = [f"snv+detrend+gap:{order},{gap},{gap},1" for order in (1, 2) for gap in (4, 5, 10)]
COUNTS, CELLS = range(50, 301, 50), list(product((10, 15, 20), (2, 3, 4)))
FACTORS = 20


def library_of(folder, samples):
    simulated = simulate(samples, scans=1)
    library = Library(Path(folder) / f"library{samples}")
    library.import_files(
        [write_scans(Path(folder) / "scans.csv", simulated, **fifteen_constituents(simulated))]
    )
    return library


def elephant_grass_study(ratios, library):
    """Six derivatives × 54 LOCAL settings × 15 constituents, as a whole process against the bare loop."""
    pretreat = [word for chain in DERIVATIVES for word in ("--pretreat", chain)]
    model = "local:k=50..300..50,max_factors=10/15/20,skip=2/3/4"
    command = ["tune", "--strategy", "gh", "--model", model, *pretreat, "--json", "-L", library.path]
    ours, peak, output = min(specbase(*command) for _ in range(2))
    found = {
        (cell["pretreat"], cell["constituent"], cell["model"]): cell for cell in json.loads(output)["cells"]
    }
    selection, (fold,), theirs = library.select(), library.split("gh").folds, 0
    for chain in DERIVATIVES:
        x = parse_chain(chain).fit(selection.spectra)[1].values
        for name, y in selection.references.items():
            start = time.perf_counter()
            errors = local_loop(x[fold.train], y[fold.train], x[fold.test], COUNTS, CELLS) - y[fold.test]
            theirs += time.perf_counter() - start
            models = (f"local:k={k},max_factors={most},skip={skip}" for k in COUNTS for most, skip in CELLS)
            rmsep = [found[chain, name, each]["rmsep"] for each in models]
            np.testing.assert_allclose(rmsep, np.sqrt(np.mean(errors**2, axis=2)).ravel(), rtol=1e-6)
    ratios.add(f"tune, {len(found):,} cells on 940 × 1,050 ({peak:.0f} MB)", ours, theirs, 20)


def cross_validation(ratios, library, strategy, constituents, target):
    """The whole Python call, reading included, against the quickest of ikpls's ways on arrays."""
    options = {"pretreat": "none", "constituents": constituents}
    ours, result = best_of(lambda: library.tune(strategy, f"pls:factors=1..{FACTORS}", **options))
    selection = library.select(constituents=constituents)
    x, folds = np.array(selection.spectra.values), np.empty(len(selection), dtype=int)
    for number, fold in enumerate(library.split(strategy).folds):
        folds[fold.test] = number
    times = []
    for way, algorithm in product((fast_cross_validation, plain_loop), (1, 2)):
        each = partial(way, x, folds=folds, algorithm=algorithm)
        seconds, squares = best_of(lambda each=each: list(map(each, selection.references.values())), 1)
        np.testing.assert_allclose(
            [cell.rmsep for cell in result.cells], np.sqrt(np.ravel(squares) / len(x)), 1e-6
        )
        times.append(seconds)
    ratios.add(
        f"{strategy} PLS, 705 × 1,050, {len(selection.references)} constituent(s)", ours, min(times), target
    )


def fast_cross_validation(x, y, folds, algorithm):
    def squares(reference, predicted):
        return np.sum((predicted - reference) ** 2, axis=(1, 2))

    pls = FastCrossValidation(algorithm=algorithm, scale_X=False, scale_Y=False)
    with contextlib.redirect_stdout(io.StringIO()):
        return sum(pls.cross_validate(x, y, FACTORS, folds, squares, n_jobs=-1, verbose=0).values())


def plain_loop(x, y, folds, algorithm):
    squares = np.zeros(FACTORS)
    for test in (folds == number for number in np.unique(folds)):
        pls = PLS(algorithm=algorithm, scale_X=False, scale_Y=False)
        pls.fit(x[~test], y[~test], FACTORS)
        squares += np.sum((pls.predict(x[test])[:, :, 0] - y[test]) ** 2, axis=1)
    return squares


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    table = Ratios("ikpls")
    with TemporaryDirectory() as scratch:
        small = library_of(scratch, 705)
        cross_validation(table, small, "loo", ["C01"], 4)
        cross_validation(table, small, "kfold:10", None, 2)
        elephant_grass_study(table, library_of(scratch, 940))
