"""LOCAL against the same algorithm looped over ikpls: `python benchmarks/local.py [--large]`."""

import sys

import numpy as np
from peers import local_loop
from timing import Ratios, best_of

from specbase import Recipe, Spectra
from specbase.simulation import simulate

# Library, channels, unknowns, k and the target ratio.
USUAL = [
    (500, 700, 167, 100, 5),
    (500, 1200, 167, 300, 5),
    (705, 1050, 235, 100, 5),
    (705, 1050, 235, 300, 5),
    (1500, 700, 500, 100, 5),
    (1500, 700, 500, 300, 5),
    (1500, 1200, 500, 200, 5),
]
LARGE = [(10_000, 1050, 1000, 100, 5), (100_000, 1050, 1000, 100, 3)]


def compare(ratios, size, channels, unknowns, k, target):
    simulated = simulate(size + unknowns, channels, scans=1, seed=size + k)
    (x, new), y = np.split(simulated.scans[0].values, [size]), simulated.references["CP"][:size]
    axis, recipe = simulated.scans[0].axis, Recipe.parse("none", f"local:k={k},max_factors=20,skip=3")
    ours, predicted = best_of(lambda: recipe.fit(Spectra(x, axis), y).predict(Spectra(new, axis)).values, 5)
    theirs, expected = best_of(lambda: local_loop(x, y, new, [k])[0, 0])
    np.testing.assert_allclose(predicted, expected, rtol=0, atol=1e-6)
    ratios.add(f"{size:,} × {channels:,} simulated, {unknowns:,} unknowns, k={k}", ours, theirs, target)


if __name__ == "__main__":
    table = Ratios("ikpls loop")
    for job in LARGE if "--large" in sys.argv else USUAL:
        compare(table, *job)
