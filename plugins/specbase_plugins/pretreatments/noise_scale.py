"""Weighting channels by how quiet they are."""

import numpy as np

from specbase.plugin import Pretreatment, Spectra, State
from specbase_plugins.pretreatments.standardise import rescale, scaling

MOST_ROWS = 2000
WINDOWS_ON_THE_AXIS = 25


class NoiseScale(Pretreatment):
    """Divide each channel by its noise: the SD of the training spectra's second differences around it."""

    name = "noise-scale"

    def fit(self, train: Spectra) -> State:
        values, noise = train.values[:: 1 + len(train) // MOST_ROWS], np.zeros(train.channels)
        window = np.ones(max(3, train.channels // WINDOWS_ON_THE_AXIS))
        for part in train.segments():
            if part.stop - part.start > 2:
                variances = np.pad(np.var(np.diff(values[:, part], 2), axis=0), 1, mode="edge")
                padded = np.pad(variances, (len(window) // 2, (len(window) - 1) // 2), mode="edge")
                noise[part] = np.sqrt(np.convolve(padded, window, "valid") / len(window))
        measured = noise > 1e-12 * np.abs(values).max()
        typical = np.median(noise[measured]) if measured.any() else 1.0
        return scaling(np.zeros(train.channels), np.where(measured, np.maximum(noise, typical / 100), typical))

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        return rescale(state, spectra)
