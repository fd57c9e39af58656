"""Each pretreatment against its nearest equivalent, on 10,000 × 1,050: `python benchmarks/pretreatments.py`."""

import numpy as np
from chemotools import baseline, derivative, feature_selection, physics, scale, scatter, smooth
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import simulated_arrays
from timing import Ratios, best_of

from specbase import Spectra
from specbase.methods.recipe import parse_chain


def peers(axis):
    """chemotools' transformer, or scikit-learn's where chemotools leaves the job to it."""
    first_derivative = derivative.NorrisWilliams(window_length=5, gap_size=5, deriv=1)
    quadratic = baseline.PolynomialCorrection(order=2)
    return {
        "snv": scatter.StandardNormalVariate(),
        "detrend": quadratic,
        "msc": scatter.MultiplicativeScatterCorrection(),
        "emsc": scatter.ExtendedMultiplicativeScatterCorrection(order=2),
        "gap:1,5,5,1": first_derivative,
        "savgol:11,2,1": derivative.SavitzkyGolay(window_length=11, polyorder=2, deriv=1),
        "difference": derivative.SavitzkyGolay(window_length=3, polyorder=1, deriv=1),
        "moving-average:5": smooth.MeanFilter(window_length=5),
        "minmax": scale.MinMaxScaler(),
        "absorbance": physics.IntensityConversion("reflectance", "pseudoabsorbance"),
        "bands:1100..2400": feature_selection.RangeCut(1100, 2400, x_axis=axis),
        "centre": StandardScaler(with_std=False),
        "standardise": StandardScaler(),
        "snv+detrend+gap:1,5,5,1": make_pipeline(scatter.StandardNormalVariate(), quadratic, first_derivative),
    }


def compare(ratios, text, peer, spectra):
    chain, x = parse_chain(text), np.array(spectra.values)
    ours, _ = best_of(lambda: chain.fit(spectra), 5)
    theirs, _ = best_of(lambda: peer.fit_transform(x))
    ratios.add(text, ours, theirs, 2 if "+" in text else 1)


if __name__ == "__main__":
    simulated, _ = simulated_arrays(10_000, 1050)
    table = Ratios("chemotools")
    for name, transformer in peers(simulated.axis).items():
        compare(table, name, transformer, Spectra(simulated.values, simulated.axis, "nm"))
